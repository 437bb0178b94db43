"""A section of the report on disk: a folder with JSON and the figures that it lists, replaced as a whole."""

import json
from collections.abc import Iterable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patience_ml._errors import SettingError
from patience_ml._files import current, json_bytes, replace_files, sole_writer
from patience_ml._types import Json
from patience_ml.report.style import picture

EVALUATION, SOURCES, CLAIMS = "evaluation.json", "sources", "claims.json"


def read(folder: Path, name: str) -> Json | None:
    try:
        record: Json = json.loads((current(folder) / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return record


def save(folder: Path, name: str, record: Json, figures: Iterable[tuple[str, Figure | Axes]]) -> None:
    pictures = {title: picture(drawn) for title, drawn in figures}
    files = {f"{title}.png": content for title, content in pictures.items()}
    files[name] = json_bytes({**record, "figures": list(pictures)})
    with sole_writer(folder, SettingError):
        # Earlier releases left figures behind that their JSON did not list, under the names that we still use.
        ours = list(files) if (folder / name).exists() else []
        ours += [f"{title}.png" for title in (read(folder, name) or {}).get("figures", [])]
        replace_files(folder, files, ours, SettingError)
