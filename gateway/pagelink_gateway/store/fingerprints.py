"""What a key as it is stored, encrypted or not, tells without the key file.

Generations repeat after a restore, and a fingerprint does not. An encrypted key starts with a
header that holds the key's digest.
"""

import hashlib

from pagelink_protocol.keys import KEY_LENGTHS

_FORMAT = b"\1"
_DIGEST_LENGTH = 16
_SIV_LENGTH = 16
HEADER_LENGTH = len(_FORMAT) + _DIGEST_LENGTH


def is_encrypted(stored: bytes) -> bool:
    return len(stored) > KEY_LENGTHS[-1]


def header(stored: bytes) -> bytes:
    if is_encrypted(stored):
        return stored[:HEADER_LENGTH]
    return _FORMAT + hashlib.sha256(b"pagelink key fingerprint" + stored).digest()[:_DIGEST_LENGTH]


def fingerprint(stored: bytes) -> str:
    return header(stored)[len(_FORMAT) :].hex()[:8]


def key_length(stored: bytes) -> int:
    return len(stored) - (HEADER_LENGTH + _SIV_LENGTH) * is_encrypted(stored)


def holds(stored: bytes | None, secret: bytes) -> bool:
    if stored is not None and is_encrypted(stored):
        return header(stored) == header(secret)
    return stored == secret
