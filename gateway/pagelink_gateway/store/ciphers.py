"""Turning a node's secrets into the form in which they are stored, and back.

AES-SIV takes no nonce, and gives a node's key the same form each time, so SQL can compare keys.
"""

from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from ..errors import StoreError
from ..formats.key_file import KeyFile, read_key_file
from ..formats.times_and_ids import format_node_id
from .fingerprints import HEADER_LENGTH, header, is_encrypted

_AES_256_SIV_KEY_LENGTH = 64
_TOKEN = b"reset token"


class DamagedSecret(StoreError):
    def __init__(self, node_id: int) -> None:
        name = format_node_id(node_id)
        super().__init__(
            f"A key of node {name} is damaged in the store, or is not that node's. "
            f"`pagelink node replace {name}` gives the node a new one."
        )


class Cipher:
    """That of a store with no key file, which changes nothing."""

    id = ""

    def encrypt_key(self, node_id: int, secret: bytes) -> bytes:
        return secret

    def decrypt_key(self, node_id: int, stored: bytes) -> bytes:
        if is_encrypted(stored):
            raise DamagedSecret(node_id)
        return stored

    def encrypt_token(self, node_id: int, token: bytes) -> bytes:
        return token

    def decrypt_token(self, node_id: int, stored: bytes) -> bytes:
        return stored

    def check_suits(self, key_file_id: str) -> None:
        """`key_file_id` is the store's."""
        if key_file_id != self.id:
            raise StoreError(self.mismatch(key_file_id))

    def mismatch(self, key_file_id: str) -> str:
        return (
            f"The store's node keys are encrypted under the key file with id {key_file_id}. "
            "Name that file with --key-file, PAGELINK_KEY_FILE or the setting key_file. "
            "A running gateway must be restarted with it."
        )


class FileCipher(Cipher):
    def __init__(self, file: KeyFile) -> None:
        self.id, self._path = file.id, file.path
        self._siv = AESSIV(file.derive("AES-SIV", _AES_256_SIV_KEY_LENGTH))

    def encrypt_key(self, node_id: int, secret: bytes) -> bytes:
        start = header(secret)
        return start + self._siv.encrypt(secret, [node_id.to_bytes(4), start])

    def decrypt_key(self, node_id: int, stored: bytes) -> bytes:
        return self._decrypt(node_id, stored[HEADER_LENGTH:], stored[:HEADER_LENGTH])

    def encrypt_token(self, node_id: int, token: bytes) -> bytes:
        return self._siv.encrypt(token, [node_id.to_bytes(4), _TOKEN])

    def decrypt_token(self, node_id: int, stored: bytes) -> bytes:
        return self._decrypt(node_id, stored, _TOKEN)

    def mismatch(self, key_file_id: str) -> str:
        if key_file_id:
            return (
                f"{self._path} is the wrong key file. Its id is {self.id}, and the store's node "
                f"keys are encrypted under the one with id {key_file_id}. "
                "A gateway reads the file when it starts."
            )
        return (
            f"The key file {self._path} is named, but the store's node keys are not encrypted. "
            "Encrypt them with `pagelink key-file encrypt`, or name no key file."
        )

    def _decrypt(self, node_id: int, data: bytes, bound_to: bytes) -> bytes:
        try:
            return self._siv.decrypt(data, [node_id.to_bytes(4), bound_to])
        except (InvalidTag, ValueError):
            raise DamagedSecret(node_id) from None


PLAIN = Cipher()


def cipher_of(key_file: Path | str | None) -> Cipher:
    return PLAIN if key_file is None else FileCipher(read_key_file(key_file))


def convert_key(node_id: int, stored: bytes | None, old: Cipher, new: Cipher) -> bytes | None:
    return None if stored is None else new.encrypt_key(node_id, old.decrypt_key(node_id, stored))
