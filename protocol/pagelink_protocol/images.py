"""Firmware images, in MCUboot's format (IMAGES.md)."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha512

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from .errors import FormatError
from .firmware_messages import NO_BUILD_ID, UpdateStatus
from .versions import Version

HEADER_LENGTH = 512
SIGNER_ID_LENGTH = 4

_MAGIC = 0x96F3B83D
_RUNS_AT_ITS_ADDRESS = 0x100
_SHORTEST_PROGRAM = 8
_HEADER = struct.Struct("<IIHHIIBBHI4x")
_PAIR = struct.Struct("<HH")
_PROTECTED_FIELDS, _FIELDS = 0x6908, 0x6907
_COUNTER, _BOARD, _STORAGE, _BUILD_ID = 0x50, 0xA0, 0xA1, 0xA2
_DIGEST, _KEY_HASH, _SIGNATURE = 0x12, 0x01, 0x24
_DIGEST_LENGTH = _SIGNATURE_LENGTH = 64


class BadImageError(FormatError):
    """`reason` is the status with which a node would refuse it."""

    def __init__(self, reason: UpdateStatus) -> None:
        super().__init__(reason.name.lower().replace("_", " "))
        self.reason = reason


@dataclass(frozen=True)
class FirmwareImage:
    """An image whose structure and digest are right. Only `is_signed_by` checks the signature."""

    data: bytes = field(repr=False)
    covered_length: int
    """Of the header, the program and the protected fields."""
    address: int
    version: Version
    security_counter: int | None
    board: str
    storage: bytes
    build_id: bytes
    signer_id: bytes | None
    signature: bytes | None = field(repr=False)

    @staticmethod
    def unsigned(
        program: bytes,
        address: int,
        version: Version,
        board: str,
        storage: bytes,
        build_id: bytes | None = None,
    ) -> "FirmwareImage":
        protected = _pack_fields(
            _PROTECTED_FIELDS,
            {
                _COUNTER: version.security_counter.to_bytes(4, "little"),
                _BOARD: board.encode(),
                _STORAGE: storage,
            }
            | ({_BUILD_ID: build_id} if build_id else {}),
        )
        lengths = HEADER_LENGTH, len(protected), len(program)
        header = _HEADER.pack(_MAGIC, address, *lengths, _RUNS_AT_ITS_ADDRESS, *version, 0)
        covered = header.ljust(HEADER_LENGTH, b"\xff") + program + protected
        return FirmwareImage.decode(
            covered + _pack_fields(_FIELDS, {_DIGEST: sha512(covered).digest()})
        )

    @staticmethod
    def decode(data: bytes) -> "FirmwareImage":
        if not data.startswith(_MAGIC.to_bytes(4, "little")):
            raise BadImageError(UpdateStatus.NOT_AN_IMAGE)
        if len(data) < _HEADER.size:
            raise BadImageError(UpdateStatus.TRUNCATED)
        _, address, header_length, protected_length, program_length, flags, *version, _ = (
            _HEADER.unpack_from(data)
        )
        if (header_length, flags) != (HEADER_LENGTH, _RUNS_AT_ITS_ADDRESS):
            raise BadImageError(UpdateStatus.NOT_AN_IMAGE)
        program_end = HEADER_LENGTH + program_length
        covered_length = program_end + protected_length
        if len(data) < covered_length + _PAIR.size:
            raise BadImageError(UpdateStatus.TRUNCATED)
        end = covered_length + _PAIR.unpack_from(data, covered_length)[1]
        if len(data) < end:
            raise BadImageError(UpdateStatus.TRUNCATED)
        if program_length < _SHORTEST_PROGRAM:
            raise BadImageError(UpdateStatus.NOT_AN_IMAGE)
        packed = data[program_end:covered_length]
        protected = _unpack_fields(_PROTECTED_FIELDS, packed) if packed else {}
        fields = _unpack_fields(_FIELDS, data[covered_length:end])
        if len(fields.get(_DIGEST, b"")) != _DIGEST_LENGTH:
            raise BadImageError(UpdateStatus.UNSIGNED)
        if fields[_DIGEST] != sha512(data[:covered_length]).digest():
            raise BadImageError(UpdateStatus.ALTERED)
        counter, signature = protected.get(_COUNTER, b""), fields.get(_SIGNATURE, b"")
        build_id = protected.get(_BUILD_ID, b"")
        return FirmwareImage(
            data=data[:end],
            covered_length=covered_length,
            address=address,
            version=Version(*version),
            security_counter=int.from_bytes(counter, "little") if len(counter) == 4 else None,
            board=protected.get(_BOARD, b"").decode(errors="replace"),
            storage=protected.get(_STORAGE, b""),
            build_id=build_id if len(build_id) == len(NO_BUILD_ID) else NO_BUILD_ID,
            signer_id=fields.get(_KEY_HASH, b"")[:SIGNER_ID_LENGTH] or None,
            signature=signature if len(signature) == _SIGNATURE_LENGTH else None,
        )

    @property
    def digest(self) -> bytes:
        return sha512(self.data[: self.covered_length]).digest()

    def signed(self, key: Ed25519PrivateKey) -> "FirmwareImage":
        """It replaces any signature that the image has."""
        fields = {
            _DIGEST: self.digest,
            _KEY_HASH: _key_hash(key.public_key()),
            _SIGNATURE: key.sign(self.digest),
        }
        return self.decode(self.data[: self.covered_length] + _pack_fields(_FIELDS, fields))

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        try:
            key.verify(self.signature or b"", self.digest)
        except InvalidSignature:
            return False
        return True


def build_id_of(programs: Iterable[bytes]) -> bytes:
    """Of a release's programs, by slot."""
    return sha512(b"".join(programs)).digest()[: len(NO_BUILD_ID)]


def signer_id_of(key: Ed25519PublicKey) -> bytes:
    return _key_hash(key)[:SIGNER_ID_LENGTH]


def _key_hash(key: Ed25519PublicKey) -> bytes:
    return sha512(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()


def _pack_fields(magic: int, fields: dict[int, bytes]) -> bytes:
    packed = b"".join(_PAIR.pack(kind, len(value)) + value for kind, value in fields.items())
    return _PAIR.pack(magic, _PAIR.size + len(packed)) + packed


def _unpack_fields(magic: int, packed: bytes) -> dict[int, bytes]:
    if not packed.startswith(_PAIR.pack(magic, len(packed))):
        raise BadImageError(UpdateStatus.NOT_AN_IMAGE)
    fields: dict[int, bytes] = {}
    at = _PAIR.size
    while at + _PAIR.size <= len(packed):
        kind, length = _PAIR.unpack_from(packed, at)
        at += _PAIR.size + length
        fields.setdefault(kind, packed[at - length : at])
    if at != len(packed):
        raise BadImageError(UpdateStatus.NOT_AN_IMAGE)
    return fields
