"""What a release is, in the lines that the commands print."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from pagelink_protocol.images import signer_id_of
from pagelink_tools.release.folders import IMAGE_FILES, MANIFEST_FILE
from pagelink_tools.release.release import Release

_SHOWN_DIGEST_BYTES = 16


def contents(release: Release) -> Iterator[str]:
    """Only facts that the signatures cover. Each digest is the same before and after signing."""
    manifest = release.manifest
    yield f"Board    {release.board if release.board.isprintable() else ascii(release.board)}"
    yield f"Version  {release.version}"
    policy = "forward-secret" if manifest.forward_secret else "plain"
    yield f"Keys     {policy}, of up to {manifest.key_bits} bits"
    for slot, image in enumerate(release.images):
        yield (
            f"Slot {slot}   {image.covered_length:,} of {manifest.layout.image_room_bytes:,} bytes "
            f"at {image.address:#x}, digest {image.digest[:_SHOWN_DIGEST_BYTES].hex()}"
        )
    yield f"Signer   {signer_id_of(release.public_key).hex() if release.public_key else 'none yet'}"


def successors(release: Release) -> str:
    """What a node that is flashed with it can be updated to."""
    assert release.public_key is not None
    manifest = release.manifest
    needs = "--forward-secret" if manifest.forward_secret else "--no-forward-secret"
    needs += f" --key-bits {manifest.key_bits}" * (manifest.key_bits != 128)
    signer = signer_id_of(release.public_key).hex()
    return f"later releases of the signer {signer} that are built with {needs}"


def outcome(release: Release, folder: Path) -> Iterator[str]:
    yield f"Wrote {', '.join(IMAGE_FILES)} and {MANIFEST_FILE} to {folder}."
    quoted = shlex.quote(folder.as_posix())
    if release.public_key:
        yield f"To install it: pagelink update NAME --release {quoted}"
    else:
        yield f"To sign it, where the key is: pagelink sign {quoted} --signing-key PEM"
