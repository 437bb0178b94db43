"""Private: the command line. It handles arguments and printing, and imports the rest only when run."""

import errno
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from patience_ml import _progress
from patience_ml._errors import PatienceError
from patience_ml._version import __version__
from patience_ml.cli import deck_commands, model_commands, study_commands

_SECONDS_OF_SILENCE = 10
_SECTIONS = {
    "Predicting": model_commands.COMMANDS,
    "Playing": deck_commands.COMMANDS,
    "Studies": study_commands.COMMANDS,
}


class _BadInput(click.ClickException):
    exit_code = 2


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or on_windows


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{one.name:<{width}}", one.get_short_help_str(limit=100)) for one in section])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _progress.noting():
                return super().invoke(ctx)
        except PatienceError as error:
            raise _BadInput(str(error)) from None
        except OSError as error:
            if _is_closed_pipe(error):  # The reader has had enough, as `head` does.
                os._exit(141)
            raise _BadInput(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None


@click.group(
    cls=_Commands,
    commands=[command for section in _SECTIONS.values() for command in section],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="patience-ml")
def commands() -> None:
    """Predict, solve and study Patience (Aces Up) and No-Deal Solitaire."""


def _stop_now(signal_number: int, frame: object) -> None:
    """Leave without waiting for kernels, which cannot be interrupted. Stored things survive any stop."""
    with suppress(RuntimeError, OSError):
        sys.stdout.flush()
    show_cursor = "\033[?25h" if sys.stderr.isatty() else ""
    os.write(2, f"{show_cursor}\nInterrupted.\n".encode())
    os._exit(130)


def _announce_wait() -> None:
    if not _progress.explained.is_set():
        print("Still working; Ctrl-C stops it.", file=sys.stderr)


def main() -> None:
    os.environ["PYTHONSAFEPATH"] = "1"  # No child process may import from the current folder.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")  # After Ctrl-C, it reports that it tidied up.
    timer = threading.Timer(_SECONDS_OF_SILENCE, _announce_wait)
    timer.daemon = True
    timer.start()
    signal.signal(signal.SIGINT, _stop_now)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        commands(prog_name="patience-ml", windows_expand_args=False)  # decks[1].csv is a name, not a pattern.
    finally:
        timer.cancel()
