"""A section of the report on disk: a folder with JSON and the figures that it lists, replaced as a whole."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml._errors import SettingError
from patience_ml._files import json_bytes, listing, read_listed, read_record, replace_result, sole_writer
from patience_ml._types import Json
from patience_ml.report.style import picture

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"
_KEYS = {EVALUATION: ("figures", "game", "microseconds"), CLAIMS: ("figures", "claims", "count")}


def read(folder: Path, name: str) -> Json | None:
    return read_record(folder / name, *_KEYS[name])


def _listed(record: Json) -> dict[str, str]:
    """Earlier releases listed their figures without checksums."""
    return record.get("files") or {f"{title}.png": "" for title in record["figures"]}


def figure(folder: Path, record: Json, title: str) -> bytes | None:
    name = f"{title}.png"
    if "files" in record:
        return read_listed(folder, name, record["files"][name])
    return (folder / name).read_bytes() if (folder / name).is_file() else None


def save(folder: Path, name: str, record: Json, figures: Iterable[tuple[str, Figure | Axes]]) -> None:
    pictures = {title: picture(drawn) for title, drawn in figures}
    files = {f"{title}.png": content for title, content in pictures.items()}
    files[name] = json_bytes({**record, "figures": list(pictures), "files": listing(files)})
    with sole_writer(folder, SettingError):
        old = read(folder, name)
        replace_result(folder, name, files, old and _listed(old), SettingError)
