"""Three readers of an image agree: the bootloader's C, pagelink_protocol, and MCUboot's imgtool.

A frozen sample must boot for ever. Add a folder for a new format; change none.
"""

import json
import random
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as pem

from pagelink_protocol import slots
from pagelink_protocol.firmware_messages import UpdateStatus as Status
from pagelink_protocol.images import BadImageError, FirmwareImage, signer_id_of
from pagelink_protocol.versions import Version
from support.slot_rig import CHIPS, KEY, STORAGE, Chip, SlotRig, Started

CHIP = CHIPS["nrf52"]
FROZEN = Path(__file__).with_name("frozen-images")
PASSES = 0


@pytest.fixture
def node():
    with SlotRig(CHIP) as rig:
        yield rig


def pythons_verdicts(data):
    """Python knows no board or slot, and so looks at the digest before the bootloader would."""
    try:
        image = FirmwareImage.decode(data)
    except BadImageError as error:
        earlier = {Status.UNSIGNED, Status.OTHER_BOARD, Status.OTHER_SLOT}
        return {error.reason} | (earlier if error.reason == Status.ALTERED else set())
    if image.signature is None:
        return {Status.UNSIGNED}
    return {PASSES if image.is_signed_by(KEY.public_key()) else Status.OTHER_SIGNER}


def variants(image):
    """Every truncation, each byte of the structure changed in three ways, and extreme lengths."""
    covered = FirmwareImage.decode(image).covered_length
    yield from (image[:length] for length in range(len(image) + 1))
    noise = random.Random(1)
    for at in (*range(32), *range(510, len(image))):
        for value in (0, image[at] ^ 1 << noise.randrange(8), 0xFF):
            yield image[:at] + bytes([value]) + image[at + 1 :]
    for shortfall in range(0, 1200, 4):
        yield image[:12] + (2**32 - 1 - shortfall).to_bytes(4, "little") + image[16:]
    for length in range(220):
        yield image[: covered + 2] + length.to_bytes(2, "little") + image[covered + 4 :]


def test_c_and_python_give_the_same_verdicts(node):
    seen = set()
    for data in variants(CHIP.image(1, 0, 8)):
        node.put(0, data)
        verdict = node.call("check", 0, len(data))
        assert verdict in pythons_verdicts(data), data.hex()
        seen.add(verdict)
    assert seen == {PASSES, *range(Status.NOT_AN_IMAGE, Status.OTHER_SLOT + 1)}


def test_the_first_of_a_repeated_field_counts_and_an_open_one_cannot_pose_as_protected(node):
    image = CHIP.image(1, 0)
    covered = FirmwareImage.decode(image).covered_length
    for before, after, verdict in [
        (b"", b"\x24\0\x40\0" + bytes(64), PASSES),
        (b"\x24\0\x40\0" + bytes(64), b"", Status.OTHER_SIGNER),
        (b"\xa0\0\3\0uno" + b"\x77\x77\0\0", b"", PASSES),
    ]:
        fields = before + image[covered + 4 :] + after
        data = image[: covered + 2] + (4 + len(fields)).to_bytes(2, "little") + fields
        node.put(0, data)
        assert {node.call("check", 0, len(data))} == pythons_verdicts(data) == {verdict}
        assert FirmwareImage.decode(data).board == CHIP.board


def imgtool(folder, *arguments):
    key = KEY.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    (folder / "key.pem").write_bytes(key)
    command = ["imgtool", arguments[0], "--key", "key.pem", *map(str, arguments[1:])]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("counter", "outcome"),
    [(["-s", "auto"], Status.ON_TRIAL), (["-s", 5], Status.OLDER), ([], Status.OLDER)],
    ids=["at the floor or above", "below the floor", "with no counter"],
)
def test_an_image_that_imgtool_has_signed(node, tmp_path, counter, outcome):
    (tmp_path / "program.bin").write_bytes(bytes(range(201)))
    done = imgtool(
        tmp_path,
        *("sign", "--sha", 512, "--version", "2.3.4+5", "--header-size", 512, "--pad-header"),
        *("--slot-size", CHIP.slot_bytes, "--align", 4, "--rom-fixed", CHIP.addresses[1], *counter),
        *("--custom-tlv", "0xA0", CHIP.board, "--custom-tlv", "0xA1", f"0x{STORAGE.hex()}"),
        *("program.bin", "image.bin"),
    )
    assert done.returncode == 0, done.stderr
    data = (tmp_path / "image.bin").read_bytes()
    image = FirmwareImage.decode(data)
    assert (image.version, image.board, image.storage) == (Version(2, 3, 4), CHIP.board, STORAGE)
    assert image.signer_id == signer_id_of(KEY.public_key())
    assert image.is_signed_by(KEY.public_key())
    node.flash_by_wire(CHIP.image(1, 0), Version(1).security_counter)
    node.boot()
    node.install(b"theirs", data)
    assert node.update.status == outcome


def test_imgtool_verifies_our_image_and_not_an_altered_one(tmp_path):
    image = CHIP.image(3, 0)
    (tmp_path / "ours.bin").write_bytes(image)
    (tmp_path / "altered.bin").write_bytes(image[:520] + b"altered" + image[527:])
    assert "Image version: 3.0.0+0" in imgtool(tmp_path, "verify", "ours.bin").stdout
    assert imgtool(tmp_path, "verify", "altered.bin").returncode != 0


@pytest.mark.parametrize("folder", sorted(FROZEN.iterdir()), ids=lambda folder: folder.name)
def test_a_frozen_sample_is_read_by_python_and_booted_by_c(folder):
    wanted = json.loads((folder / "expected.json").read_text())
    data, trailer, signer = (
        (folder / f"{name}.bin").read_bytes() for name in ("image", "trailer", "signer")
    )
    key = pem.load_pem_public_key((folder / "public.pem").read_bytes())
    chip = Chip(wanted["board"], wanted["page_bytes"], wanted["slot_bytes"], wanted["addresses"])
    image = FirmwareImage.decode(data)
    assert image.is_signed_by(key)
    assert (image.address, image.board) == (chip.addresses[1], chip.board)
    assert (str(image.version), image.storage.hex()) == (wanted["version"], wanted["storage"])
    assert slots.signer_block(key) == signer
    assert trailer.endswith(slots.confirmed_trailer(image.security_counter))

    with SlotRig(chip, signer) as node:
        node.put(chip.slot_bytes, data)
        node.put(node.trailer_at(1), trailer)
        assert node.boot() == Started(1)
        assert node.update == (bytes.fromhex(wanted["transfer_id"]), Status.CONFIRMED, len(data))
        facts = (1, chip.room, image.signer_id, image.storage, image.build_id)
        assert node.report() == (image.version, chip.board, facts)
        assert node.operations == 0
