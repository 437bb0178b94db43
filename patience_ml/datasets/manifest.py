"""A dataset's manifest: what it holds, and the checksum of each shard."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from patience_ml._errors import DatasetError
from patience_ml._files import read_listed, read_sealed, sealed, write_whole
from patience_ml._types import Settings

FORMAT_VERSION = 1
NAME = "_manifest.json"


class Shard(NamedTuple):
    start: int
    stop: int
    sha256: str

    @property
    def file(self) -> str:
        return f"decks-{self.start:012}-{self.stop:012}.parquet"

    def read(self, folder: Path) -> bytes | None:
        """Return the file's content, or None if it is missing or damaged."""
        return read_listed(folder, self.file, self.sha256)


@dataclass
class Manifest:
    """The shards are in order and cover the indices from 0 without a gap."""

    game: str
    rules: Settings
    seed: int
    requested: int = 0
    columns: list[str] = field(default_factory=list)
    shards: list[Shard] = field(default_factory=list)

    @property
    def count(self) -> int:
        return self.shards[-1].stop if self.shards else 0

    @property
    def settings(self) -> tuple[str, Settings, int]:
        return self.game, self.rules, self.seed

    @property
    def files(self) -> dict[str, str]:
        return {shard.file: shard.sha256 for shard in self.shards}

    def write(self, folder: Path) -> None:
        shards = [{"file": shard.file, **shard._asdict()} for shard in self.shards]
        record = {"format_version": FORMAT_VERSION, **asdict(self), "count": self.count, "shards": shards}
        write_whole(folder / NAME, sealed(record))

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        record = read_sealed(folder / NAME, FORMAT_VERSION, DatasetError, "move the folder away, and make it again")
        shards = [Shard(shard["start"], shard["stop"], shard["sha256"]) for shard in record["shards"]]
        return cls(record["game"], record["rules"], record["seed"], record["requested"], record["columns"], shards)
