"""What a wired flash writes beside a bootloader and an image (IMAGES.md)."""

import zlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .images import signer_id_of

SIGNER_BLOCK_AT = 0x3F80
IDENTITY_AT = 0x3FC0
TRAILER_LENGTH = 0x1000

_FORMAT = 1
_CONFIRMED, _FIRM = 6, 7
_VALUE_LENGTH = 10


def signer_block(key: Ed25519PublicKey) -> bytes:
    return b"PLPK" + bytes([_FORMAT, 0, 0, 0]) + signer_id_of(key) + key.public_bytes_raw()


def confirmed_trailer(security_counter: int) -> bytes:
    """The records with which it starts. The rest must be left erased, and not written."""
    return b"".join(_record(kind, security_counter.to_bytes(4)) for kind in (_CONFIRMED, _FIRM))


def _record(kind: int, value: bytes) -> bytes:
    body = bytes([_FORMAT, kind]) + value.ljust(_VALUE_LENGTH, b"\0")
    return body + zlib.crc32(body).to_bytes(4)
