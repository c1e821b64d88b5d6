"""The key file, under which a store's node keys are encrypted. docs/keys.md gives its format."""

import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from ..errors import UserError
from .private_files import make_descriptor_private, sync_folder
from .text_files import as_text, read_bytes

MAX_FILE_BYTES = 16 * 1024
_VERSION = "1"
_PREFIX = "pagelink-key-file-"
_ID_LENGTH = 8
_SECRET_LENGTH = 32
_LINE = re.compile(rf"{_PREFIX}{_VERSION}:([0-9a-f]{{16}}):([0-9a-f]{{64}})")
_NEW_FILE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True)
class KeyFile:
    path: Path
    secret: bytes = field(repr=False)

    @property
    def id(self) -> str:
        """It names the file in the store and in messages. In the file it serves as a checksum."""
        return self.derive("id", _ID_LENGTH).hex()

    def derive(self, purpose: str, length: int) -> bytes:
        info = f"pagelink key file {_VERSION} {purpose}".encode()
        return HKDF(SHA256(), length, salt=None, info=info).derive(self.secret)


def read_key_file(path: Path | str) -> KeyFile:
    """Any mode will do, since Docker and systemd each give a secret one of their own."""
    path = Path(os.path.expanduser(path))
    _check_is_a_name(path)
    # A pipe could be read only once, and each connection to the store reads the file.
    if os.path.exists(path) and not os.path.isfile(path):
        raise UserError(f"The key file {path} is not a regular file.")
    text = as_text(read_bytes(path, "the key file", MAX_FILE_BYTES), path)
    line = re.sub(r"""#.*|[\s"'\u200b]""", "", text).lower()
    if found := _LINE.fullmatch(line):
        file = KeyFile(path, bytes.fromhex(found[2]))
        if file.id == found[1]:
            return file
    raise UserError(f"The key file {path} {_fault(line)}.")


def make_key_file(path: Path) -> KeyFile:
    """Returns once the file and its name are on disk. It never replaces one."""
    _check_is_a_name(path)
    file = KeyFile(path, secrets.token_bytes(_SECRET_LENGTH))
    try:
        with open(os.open(path, _NEW_FILE_FLAGS, 0o600), "wb") as written:
            try:
                make_descriptor_private(written.fileno())
                written.write(f"{_PREFIX}{_VERSION}:{file.id}:{file.secret.hex()}\n".encode())
                written.flush()
                os.fsync(written.fileno())
                sync_folder(path.parent)
            except OSError:
                with suppress(OSError):
                    path.unlink()
                raise
    except OSError as error:
        raise UserError(f"Cannot write the key file {path}: {error.strerror}.") from None
    return read_key_file(path)


def make_durable(file: KeyFile) -> None:
    """For one that was copied into place, or left by a command that was killed."""
    # A mounted secret's file system may have nothing to flush, and say so with an error.
    with suppress(OSError), file.path.open("r+b" if os.name == "nt" else "rb") as opened:
        os.fsync(opened.fileno())
        sync_folder(file.path.resolve().parent)


def _check_is_a_name(path: Path) -> None:
    """Messages repeat a file's name."""
    if _LINE.search(str(path).lower()):
        raise UserError("What is given as the key file's name is its content. Give its path.")


def _fault(line: str) -> str:
    """It repeats nothing of the file, which may hold this or another secret."""
    version = re.match(rf"{_PREFIX}(\d{{1,4}}):", line)
    if not line:
        return "is empty"
    if line.count(_PREFIX) > 1:
        return "holds more than one key. Keep only one"
    if version and version[1] != _VERSION:
        return f"has format {version[1]}, which this release does not know. Upgrade pagelink"
    if not line.startswith(_PREFIX[: len(line)]):
        return f"is not one that pagelink made, since it does not start with {_PREFIX}{_VERSION}"
    if len(line) < len(f"{_PREFIX}{_VERSION}::") + 2 * (_ID_LENGTH + _SECRET_LENGTH):
        return "is cut short. Put back your copy of it"
    return "is damaged. Put back your copy of it"
