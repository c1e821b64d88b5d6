"""Reading Ed25519 keys from PEM files, as imgtool and OpenSSL write them."""

from collections.abc import Callable
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key

from pagelink_gateway.config.file import read_text
from pagelink_gateway.errors import UserError

_MAKE_ONE = "Make one with `imgtool keygen -t ed25519 -k signing.pem`."
_PRIVATE, _PUBLIC = b"PRIVATE KEY-----", b"PUBLIC KEY-----"


def read_signing_key(path: Path, ask_password: Callable[[], str]) -> Ed25519PrivateKey:
    pem = read_text(path, "the signing key").encode()
    if _PRIVATE not in pem and _PUBLIC in pem:
        raise UserError(f"{path} holds a public key, and signing takes the private one.")
    try:
        try:
            key = load_pem_private_key(pem, None)
        except TypeError:  # it is encrypted
            try:
                key = load_pem_private_key(pem, ask_password().encode())
            except (TypeError, ValueError):
                raise UserError(f"That is not the password of {path}.") from None
    except (ValueError, UnsupportedAlgorithm):
        raise UserError(f"{path} holds no private key in PEM form. {_MAKE_ONE}") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise UserError(f"{_of_another_kind(path, key)} {_MAKE_ONE}")
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    pem = read_text(path, "the public key").encode()
    advice = "`imgtool getpub -e pem -k signing.pem` prints the public key of a signing key."
    try:
        key = load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        holds = "a private key" if _PRIVATE in pem else "no public key in PEM form"
        raise UserError(f"{path} holds {holds}. {advice}") from None
    if not isinstance(key, Ed25519PublicKey):
        raise UserError(_of_another_kind(path, key))
    return key


def _of_another_kind(path: Path, key: object) -> str:
    kind = type(key).__name__.removesuffix("PrivateKey").removesuffix("PublicKey")
    return f"{path} holds a key of the kind {kind}, and a node verifies only Ed25519."
