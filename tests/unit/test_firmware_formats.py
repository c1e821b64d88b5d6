"""Versions, images, and the bodies of the frames that report and update firmware."""

import pytest

from pagelink_protocol import slots
from pagelink_protocol.errors import FormatError, Refused
from pagelink_protocol.firmware_messages import (
    Chunk,
    Firmware,
    FirmwareReport,
    Offer,
    ResetCause,
    Update,
    UpdateFacts,
    rest_of_at_least,
)
from pagelink_protocol.images import BadImageError, FirmwareImage, signer_id_of
from pagelink_protocol.versions import Version
from support.slot_rig import CONFIRMED, FIRM, KEY, OTHER_KEY, STORAGE, record

UNSIGNED = FirmwareImage.unsigned(bytes(range(9)), 0x4000, Version(1, 2, 300), "microbit", STORAGE)
FACTS = UpdateFacts(1, 0x010203, b"\xaa" * 4, b"\xbb" * 7, b"\xcc" * 4)
BODIES = [
    (FirmwareReport(Version(1, 2, 300), "uno"), "09 0102012c 03 756e6f"),
    (
        FirmwareReport(Version(), "a", FACTS),
        "1a 00000000 01 61 01 010203" + "aa" * 4 + "bb" * 7 + "cc" * 4,
    ),
    (Firmware(5, 4, b"\xcc"), "05 04 cc"),
    (Update(b"\x11" * 6, 0x99, 0x010203), "111111111111 99 010203"),
    (Offer(0x010203, b"\x11" * 6, 0x040506), "010203 111111111111 040506"),
    (Chunk(0x010203, 7, b"\xcc"), "010203 07 cc"),
]


@pytest.mark.parametrize(
    ("text", "version"),
    [("1.2.3", (1, 2, 3)), (" v1.2\n", (1, 2, 0)), ("255.255.65535", (255, 255, 65535))],
)
def test_a_version_in_any_usual_spelling(text, version):
    assert Version.parse(text) == version == Version.parse(str(Version(*version)))


@pytest.mark.parametrize(
    "text", ["", "256", "1.256", "1.2.65536", "1.2.3.4", "1.2.3-rc1", "-1", "\u0661", "9" * 5000]
)
def test_a_bad_version_is_refused_briefly(text):
    with pytest.raises(FormatError, match=r"^.{,60} is not a version"):
        Version.parse(text)


def test_security_counters_rise_with_versions():
    versions = [Version(0, 0, 65535), Version(0, 1), Version(0, 255, 65535), Version(1)]
    assert sorted(versions) == versions
    assert [each.security_counter for each in versions] == [0xFFFF, 0x10000, 0xFFFFFF, 0x1000000]


@pytest.mark.parametrize(("message", "text"), BODIES)
def test_a_body_has_the_specified_bytes_and_needs_them_all(message, text):
    body = bytes.fromhex(text)
    assert (message.encode(), message.decode(body)) == (body, message)
    for length in range(len(body)):
        with pytest.raises(Refused):
            message.decode(body[:length])


@pytest.mark.parametrize(
    "text",
    [
        "06 00000000 00",
        "07 00000000 01 ff",
        "07 00000000 02 61",
        "08 00000000 01 61 00",
        "1e 00000000 18" + "61" * 24,
        "1a 00000000 01 61 02" + "00" * 18,
    ],
    ids=["no name", "no UTF-8", "a cut name", "cut facts", "a long name", "a third slot"],
)
def test_a_malformed_report_is_refused(text):
    with pytest.raises(Refused):
        FirmwareReport.decode(bytes.fromhex(text))


def test_what_a_later_node_may_add_is_passed_over():
    report = FirmwareReport(Version(), "a", FACTS)
    assert FirmwareReport.decode(b"\x1c" + report.encode()[1:] + b"\1\2") == report
    assert ResetCause(200) is ResetCause.UNKNOWN


def test_a_rest_is_long_enough_until_it_reaches_its_limit():
    assert [rest_of_at_least(seconds) for seconds in (0, 0.1, 4, 4.1, 10**6)] == [0, 1, 2, 3, 255]


def test_an_unsigned_image_has_its_fields_and_no_signer():
    assert (UNSIGNED.address, UNSIGNED.security_counter) == (0x4000, 0x0102012C)
    assert (UNSIGNED.signer_id, UNSIGNED.signature) == (None, None)
    assert not UNSIGNED.is_signed_by(KEY.public_key())


def test_signing_again_replaces_the_signature_and_nothing_that_it_covers():
    image = UNSIGNED.signed(OTHER_KEY).signed(KEY)
    assert image == UNSIGNED.signed(KEY)
    assert (image.digest, image.signer_id) == (UNSIGNED.digest, signer_id_of(KEY.public_key()))
    assert image.is_signed_by(KEY.public_key())
    assert not image.is_signed_by(OTHER_KEY.public_key())


def test_padding_after_an_image_is_dropped():
    assert FirmwareImage.decode(UNSIGNED.data + b"\xff" * 100) == UNSIGNED


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\x7fELF", "not an image"),
        (UNSIGNED.data[:-1], "truncated"),
        (UNSIGNED.data[: UNSIGNED.covered_length] + b"\x07\x69\4\0", "unsigned"),
        (UNSIGNED.data[:-1] + bytes([UNSIGNED.data[-1] ^ 1]), "altered"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image_is_refused_by_name(data, reason):
    with pytest.raises(BadImageError, match=reason):
        FirmwareImage.decode(data)


def test_what_a_wired_flash_writes():
    key, counter = KEY.public_key(), b"\1\2\3\4"
    assert slots.signer_block(key) == b"PLPK\1\0\0\0" + signer_id_of(key) + key.public_bytes_raw()
    assert slots.confirmed_trailer(0x01020304) == record(CONFIRMED, counter) + record(FIRM, counter)
