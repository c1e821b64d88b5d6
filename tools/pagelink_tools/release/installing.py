"""All that a wired flash writes to a node that is to be updated over the link."""

from itertools import pairwise

from pagelink_gateway.errors import UserError
from pagelink_gateway.model import NewKey
from pagelink_protocol import slots
from pagelink_protocol.identity import Identity
from pagelink_protocol.images import HEADER_LENGTH
from pagelink_tools import boards
from pagelink_tools.build import build_bootloader
from pagelink_tools.layout import Layout
from pagelink_tools.provision.identity import tag_length_for
from pagelink_tools.provision.image import Image
from pagelink_tools.provision.policy import check_match
from pagelink_tools.release.release import Release

_WORD_BYTES = 4


def first_image(release: Release, identity: Identity) -> Image:
    """The flash of one node. It holds the key, so it must never be written to a disk."""
    if release.public_key is None:
        raise ValueError("the release must be signed, by a known key")
    check_match(release.manifest.forward_secret, identity)
    layout, bootloader = release.manifest.layout, load_bootloader(release)
    boot, image = layout.boot.start, release.images[0]
    written = {
        boot: bootloader.data,
        boot + slots.SIGNER_BLOCK_AT: slots.signer_block(release.public_key),
        boot + slots.IDENTITY_AT: identity.encode(),
        image.address: image.data + b"\xff" * (-len(image.data) % _WORD_BYTES),
        layout.trailers[0].start: slots.confirmed_trailer(release.version.security_counter),
    }
    # Without its header, what slot 1 holds is no image, not even as the bootloader's last resort.
    blank = (
        layout.trailers[0][len(written[layout.trailers[0].start]) :],
        layout.slots[1][:HEADER_LENGTH],
        layout.trailers[1],
    )
    places = [layout.boot, *blank, *(range(at, at + len(written[at])) for at in written)]
    data = bytearray(b"\xff" * (max(place.stop for place in places) - boot))
    for at, content in written.items():
        data[at - boot : at - boot + len(content)] = content
    outer = sorted((p for p in places if p.start >= layout.boot.stop), key=lambda p: p.start)
    between = (range(low.stop, high.start) for low, high in pairwise([layout.boot, *outer]))
    elf = release.firmwares[0].elf if release.firmwares else bootloader.elf
    return Image(boot, bytes(data), elf, tuple(filter(None, between)), layout=layout, blank=blank)


def key_for_release(release: Release, tag_length: int | None = None) -> NewKey:
    manifest = release.manifest
    return NewKey(
        key_bits=manifest.key_bits,
        tag_length=tag_length_for(manifest.mtu, tag_length),
        schema=manifest.schema,
        forward_secret=manifest.forward_secret,
    )


def load_bootloader(release: Release) -> Image:
    """Builds the one that starts this release's images."""
    elf, text = build_bootloader(boards.load(release.board))
    own, wanted = Layout.parse(text), release.manifest.layout
    if (own.boot, own.slots) != (wanted.boot, wanted.slots):
        raise UserError(
            f"The release has its slots elsewhere than this bootloader for {release.board}. "
            "Flash it with the version of pagelink that built it."
        )
    return Image.load(elf, elf.with_suffix(".hex"))
