"""Writing files that hold keys."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ..errors import UserError

if sys.platform == "win32":
    from .windows_files import path_of, restrict_to_user


def make_private(path: Path) -> None:
    """Closes a file or folder to other users, without opening it. Raises `OSError`."""
    if sys.platform == "win32":
        restrict_to_user(path)
    else:
        path.chmod(0o700 if path.is_dir() else 0o600)


def make_descriptor_private(descriptor: int) -> None:
    """Closes an open file to other users. Raises `OSError`."""
    if sys.platform == "win32":
        restrict_to_user(path_of(descriptor))
    else:
        os.chmod(descriptor, 0o600)


def sync_folder(folder: Path) -> None:
    """Puts the names of its files on disk. Raises `OSError`."""
    # Windows cannot open a folder, and NTFS journals names.
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def new_private_file(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yields a private draft, which takes the name `path` once it is whole and on disk."""
    if not overwrite and os.path.lexists(path):
        raise UserError(f"{path} exists already. Choose another name, or remove it.")
    try:
        with tempfile.TemporaryDirectory(prefix=".pagelink-", dir=path.parent) as scratch:
            draft = Path(scratch) / "draft"
            draft.touch(0o600)
            if sys.platform == "win32":
                make_private(Path(scratch))
                make_private(draft)
            yield draft
            # Windows flushes only a handle that may write, and renames only a closed file.
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        # Some shared folders cannot be flushed, and a backup there is still worth having.
        with suppress(OSError):
            sync_folder(path.parent)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def keep_private(stream: TextIO) -> None:
    """If the stream goes to a file, as after `> key.txt`, only its owner may read that file."""
    try:
        descriptor = stream.fileno()
    except OSError:
        return
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        try:
            make_descriptor_private(descriptor)
        except OSError as error:
            raise UserError(f"Cannot make the output file private: {error.strerror}.") from None
