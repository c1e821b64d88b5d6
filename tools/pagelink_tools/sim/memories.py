"""A simulated board's non-volatile memories, in a file between runs.

The file is `_MAGIC`, a byte for the format, and a JSON object in zlib's format, which has a
checksum. The object names the board, and gives each memory's address and its bytes in Base64.
A board with a bootloader has the memory `flash`, which is all of it, and `origin`, which is a
digest of the node and the image that a wire last gave it.

The file never holds a one-way key. Any copy of it would turn back that key's counter.
"""

import fcntl
import json
import os
import re
import tempfile
import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self

from pagelink_gateway.errors import UserError
from pagelink_protocol.errors import FormatError
from pagelink_protocol.identity import IDENTITY_LENGTH, Identity, Mode
from pagelink_tools.boards import Board
from pagelink_tools.provision.image import Image
from pagelink_tools.release import Layout, Release, first_image
from pagelink_tools.sim.avr import AvrMachine
from pagelink_tools.sim.machine import Machine

_MAGIC = b"PLMEMORIES"
_FORMAT = 1
_MOST_BYTES = 16 << 20
_PARTITIONS = ("journal", "log", "keys")


@dataclass(frozen=True)
class _Memory:
    address: int
    content: bytes

    @property
    def place(self) -> range:
        return range(self.address, self.address + len(self.content))


class MemoriesFile:
    """Use it with `with`, which keeps other runs out. Only `save` changes the file."""

    def __init__(self, path: Path, board: Board) -> None:
        self._path, self._board = path.resolve(), board
        self._lock_path = self._path.with_name(self._path.name + ".lock")
        self._memories: dict[str, _Memory] = {}
        self._places: dict[str, range] = {}
        self._behind = False

    def __enter__(self) -> Self:
        try:
            self._lock = os.open(self._lock_path, os.O_CREAT | os.O_WRONLY, 0o600)
        except OSError as error:
            raise UserError(f"Cannot write beside {self._path}: {error.strerror}.") from None
        if not self._holds_lock():
            os.close(self._lock)
            raise UserError(f"Another simulator is using {self._path}.")
        try:
            self._behind = os.fstat(self._lock).st_size > 0 and self._path.exists()
            if self._behind:
                raise UserError(
                    f"The last run did not save {self._path}. A node that goes back in time may "
                    "number new readings like old ones, which the gateway would drop. "
                    "Delete the file to start with erased memories."
                )
            self._read()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._behind:
            self._lock_path.unlink(missing_ok=True)
        os.close(self._lock)

    def fit(self, image: Image) -> None:
        """Refuses an image that would look for its partitions elsewhere."""
        if self._board.arch == "avr":
            return
        if "flash" in self._memories:
            raise UserError(
                f"{self._path} is of a board with a bootloader. "
                "Give --signing-key or --release as before, or use another file."
            )
        self._places = {name: place for name in _PARTITIONS if (place := getattr(image, name))}
        for name, place in self._places.items():
            kept = self._memories.get(name)
            if kept and kept.place != place:
                raise self._misplaced(name)

    def fit_layout(self, layout: Layout) -> None:
        """The same for a board with a bootloader, whose whole flash is then kept."""
        pieces = (*layout.slots, *layout.journal, *layout.keys, *layout.log)
        whole = range(layout.boot.start, max(piece.stop for piece in pieces))
        self._places = {"flash": whole}
        flash = bytearray(b"\xff" * len(whole))
        for name in ("flash", *_PARTITIONS):
            if kept := self._memories.pop(name, None):
                if (kept.place,) != ((whole,) if name == "flash" else getattr(layout, name)):
                    raise self._misplaced(name)
                flash[kept.address - whole.start : kept.place.stop - whole.start] = kept.content
        self._memories["flash"] = _Memory(whole.start, bytes(flash))

    def install(self, release: Release, identity: Identity) -> bool:
        """Flashes the kept flash, unless it has been given this release for this node before.

        Then it returns False, and the flash stays as updates have left it.
        """
        # A forward-secret node's key changes without a wire.
        node = identity.node_id.to_bytes(4) if identity.forward_secret else identity.encode()
        origin = _Memory(0, sha256(release.images[0].data + node).digest())
        if self._memories.get("origin") == origin:
            return False
        image, kept = first_image(release, identity), self._memories["flash"]
        flash = bytearray(image.data + kept.content[len(image.data) :])
        for gap in image.gaps:
            left_alone = slice(gap.start - kept.address, gap.stop - kept.address)
            flash[left_alone] = kept.content[left_alone]
        self._memories |= {"flash": _Memory(kept.address, bytes(flash)), "origin": origin}
        return True

    def _misplaced(self, name: str) -> UserError:
        return UserError(
            f"{self._path} has the {name} in another place than this image has. "
            "Build with the same options and simulator as before, or use another file."
        )

    def contents(self) -> dict[str, bytes]:
        return {name: memory.content for name, memory in self._memories.items()}

    def fall_behind(self) -> None:
        """Call it before the board runs. Until `save`, the lock then outlasts this run."""
        os.write(self._lock, b"running\n")
        os.fsync(self._lock)
        self._behind = True

    def save(self, machine: Machine, *, with_program: bool) -> bool:
        """Returns False if the program was left out for its one-way key."""
        machine.halt()
        found = {
            name: (place.start, machine.read(place.start, len(place)))
            for name, place in self._places.items()
        }
        whole = True
        self._memories.pop("program", None)
        if isinstance(machine, AvrMachine):
            found = {"eeprom": (0, machine.eeprom), "spi_flash": (0, machine.spi_flash)}
            whole = not (with_program and _has_one_way_key(machine.flash))
            if with_program and whole:
                found["program"] = 0, machine.flash
        self._memories |= {name: _Memory(*memory) for name, memory in found.items() if memory[1]}
        try:
            self._write()
        except OSError as error:
            raise UserError(f"Cannot write {self._path}: {error.strerror}.") from None
        self._behind = False
        return whole

    def _holds_lock(self) -> bool:
        """A run that was just ending may have deleted the lock that this one opened."""
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.path.samestat(os.fstat(self._lock), self._lock_path.stat())
        except OSError:
            return False

    def _read(self) -> None:
        if not self._path.exists():
            return
        data = b""
        try:
            if self._path.is_file():
                with self._path.open("rb") as file:
                    data = file.read(_MOST_BYTES)
        except OSError as error:
            raise UserError(f"Cannot read {self._path}: {error.strerror}.") from None
        if not data.startswith(_MAGIC) or len(data) == len(_MAGIC):
            raise UserError(f"{self._path} is not a file of a simulated board's memories.")
        if (version := data[len(_MAGIC)]) != _FORMAT:
            raise UserError(f"{self._path} has format {version}, which this pagelink cannot read.")
        try:
            board, self._memories = _unpack(data[len(_MAGIC) + 1 :])
        except (zlib.error, ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{self._path} is damaged.") from None
        if board != self._board.name:
            raise UserError(f"{self._path} is for the board {board}, not {self._board.name}.")

    def _write(self) -> None:
        memories = {
            name: {"address": memory.address, "content": b64encode(memory.content).decode()}
            for name, memory in self._memories.items()
        }
        text = json.dumps({"board": self._board.name, "memories": memories})
        descriptor, unfinished = tempfile.mkstemp(dir=self._path.parent)  # for its owner alone
        try:
            with open(descriptor, "wb") as file:
                file.write(_MAGIC + bytes([_FORMAT]) + zlib.compress(text.encode()))
                file.flush()
                os.fsync(descriptor)
            Path(unfinished).replace(self._path)
        finally:
            Path(unfinished).unlink(missing_ok=True)


def _unpack(packed: bytes) -> tuple[str, dict[str, _Memory]]:
    stream = zlib.decompressobj()
    text = stream.decompress(packed, _MOST_BYTES)
    if not stream.eof or stream.unused_data:
        raise ValueError("it does not end at its checksum")
    document = json.loads(text)
    return document["board"], {
        name: _Memory(memory["address"], b64decode(memory["content"], validate=True))
        for name, memory in document["memories"].items()
    }


def _has_one_way_key(flash: bytes) -> bool:
    for match in re.finditer(b"PLID", flash):
        with suppress(FormatError):
            if Identity.decode(flash[match.start() :][:IDENTITY_LENGTH]).mode is Mode.ONE_WAY:
                return True
    return False
