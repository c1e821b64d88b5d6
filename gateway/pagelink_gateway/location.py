"""Where the store is."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from .errors import UserError

_POSTGRESQL = ("postgresql://", "postgres://")
_SQLITE = "sqlite:///"


def default_data_dir() -> Path:
    if chosen := os.environ.get("PAGELINK_DATA_DIR"):
        return Path(chosen)
    if shared := os.environ.get("XDG_DATA_HOME"):
        return Path(shared) / "pagelink"
    usual = Path("~/.local/share/pagelink")
    # A store stays where it is. The local folder, unlike the roaming one, is not copied to servers.
    if sys.platform == "win32" and not (usual.expanduser() / "pagelink.db").exists():
        return Path(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") / "pagelink"
    return usual


@dataclass(frozen=True)
class Location:
    """The database that `db` names, or else `pagelink.db` in the data directory.

    `key_file` is the file under which its node keys are encrypted.
    """

    data_dir: Path | str = field(default_factory=default_data_dir)
    db: str | None = field(default=None, repr=False)
    key_file: Path | str | None = None

    def __post_init__(self) -> None:
        if self.db and not self.db.startswith((*_POSTGRESQL, _SQLITE)):
            raise UserError(
                "The database must look like postgresql://USER:PASSWORD@HOST/NAME or "
                "sqlite:///FILE."
            )

    @property
    def postgresql_url(self) -> str | None:
        return self.db if self.db and self.db.startswith(_POSTGRESQL) else None

    @property
    def sqlite_file(self) -> Path:
        chosen = self.db.removeprefix(_SQLITE) if self.db else Path(self.data_dir) / "pagelink.db"
        return Path(chosen).expanduser()

    def __str__(self) -> str:
        """Holds no password."""
        if url := self.postgresql_url:
            without_options = re.split(r"\?\w+=", url)[0]
            return "postgresql://" + without_options.partition("://")[2].rpartition("@")[2]
        return str(self.sqlite_file)
