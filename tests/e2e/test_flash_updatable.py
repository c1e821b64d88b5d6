"""`pagelink flash` with a bootloader, through the real OpenOCD into modelled flash."""

import json
import shutil
from types import SimpleNamespace

import pytest

from pagelink_gateway.formats.keys import parse_identity
from pagelink_protocol.identity import Identity
from pagelink_protocol.images import FirmwareImage
from pagelink_tools.flash import programmers
from pagelink_tools.release import Release
from support.flash_chips import KB, Flash, NordicChip
from support.lockable_chips import Nrf51
from support.probes import nordic, nrf52
from support.processes import pagelink
from support.signing import FROZEN_PUBLIC_KEY, FROZEN_RELEASE, keygen

FROZEN = "--release", FROZEN_RELEASE, "--public-key", FROZEN_PUBLIC_KEY
IDENTITY = range(0x3FC0, 0x4000)
OLD = 0x5A


class ErasingNrf51(Nrf51):
    def _memory(self, address, size, value):
        if address == NordicChip.ERASEPAGE and value is not None:
            self.written |= dict.fromkeys(range(value, value + KB), 0xFF)
        return super()._memory(address, size, value)


@pytest.fixture
def bench(plug, wire, sqlite):
    """An nRF52840 whose every byte is in use."""
    chip = NordicChip(nrf52(0x52840), Flash(range(0, 1024 * KB + 1, 4 * KB), OLD))
    wire(A1=chip)
    where = "--port", plug("nrf52840-dk", "A1"), "--wait", 0

    def flash(*arguments, board="nrf52840-dk", **options):
        return pagelink("flash", *arguments, "--board", board, *where, at=sqlite, **options)

    return SimpleNamespace(chip=chip, cells=chip.flash, flash=flash)


def test_a_release_is_installed_with_no_private_key_and_no_word_to_spare(bench, sqlite):
    assert "It has version 1.2.0" in bench.flash("shed", *FROZEN)
    release, cells = Release.read(FROZEN_RELEASE), bench.cells
    layout, image = release.manifest.layout, release.images[0].data

    assert cells[layout.slots[0][: len(image)]] == image
    exported = parse_identity(pagelink("node", "export", "shed", at=sqlite))
    assert Identity.decode(cells[IDENTITY]).root_key() == exported.root_key()
    node = json.loads(pagelink("node", "show", "shed", "--json", at=sqlite))
    assert node["reading_type"] == "Reading"

    unwritten = layout.trailers[0][32:], layout.trailers[1], layout.slots[1][:512]
    assert [set(cells[place]) for place in unwritten] == [{0xFF}] * 3
    assert not any(at in cells.writes for place in unwritten for at in place)
    assert set(cells.writes.values()) == {1}
    assert all(set(cells[place]) == {OLD} for place in (*layout.journal, *layout.keys, *layout.log))
    assert cells.erased[:4] == cells.sectors[:4]
    assert bench.chip.programmed[-16:] == list(IDENTITY[::4])


@pytest.mark.campaign
def test_a_locked_micro_bit_is_erased_given_a_bootloader_and_locked(
    plug, wire, sqlite, tmp_path, monkeypatch
):
    monkeypatch.setattr(programmers, "_ERASE_LIMIT_S", 1000)
    chip = wire(A1=ErasingNrf51(nordic(1024, 256), locked=True))["A1"]
    where = "--board", "microbit", "--port", plug("microbit", "A1"), "--wait", 0
    signed = "--signing-key", keygen(tmp_path / "signing.pem")
    assert "is locked" in pagelink(
        "flash", "shed", *where, *signed, "--unlock", "--lock", at=sqlite
    )
    assert chip.events == ["erase all", "write", "lock"]
    assert FirmwareImage.decode(chip.holds(0x4000, 64 * KB)).board == "microbit"
    assert Identity.decode(chip.holds(IDENTITY.start, len(IDENTITY))).forward_secret


def test_what_does_not_suit_a_release_is_refused_with_nothing_written(bench, sqlite, tmp_path):
    key = keygen(tmp_path / "other.pem")
    resigned = tmp_path / "resigned"
    pagelink("sign", FROZEN_RELEASE, "--signing-key", key, "--output", resigned)
    unsigned = shutil.copytree(FROZEN_RELEASE, tmp_path / "unsigned")
    image = Release.read(unsigned).images[1]
    facts = image.address, image.version, image.board, image.storage
    (unsigned / "slot1.bin").write_bytes(image.unsigned(image.data[512:576], *facts).data)
    for options, status, cause in [
        (("--release", resigned, *FROZEN[2:]), 1, "not signed with this public key"),
        (("--release", unsigned, *FROZEN[2:]), 1, "slot1.bin is not signed"),
        (("--release", resigned, "--public-key", key), 1, "holds a private key"),
        (("--release", tmp_path / "none", *FROZEN[2:]), 1, "is not a folder"),
        (FROZEN[:2], 2, "go together"),
        ((*FROZEN, "--mtu", 128), 2, "takes no build option"),
        ((*FROZEN, "--no-forward-secret"), 1, "built with forward secrecy"),
    ]:
        assert cause in bench.flash("shed", *options, status=status)
    assert "not microbit" in bench.flash("shed", *FROZEN, board="microbit", status=1)
    assert "no nodes" in pagelink("node", "list", at=sqlite)
    for name, options, cause in [
        ("plain", (), "key is plain"),
        ("long", ("--forward-secret", "--key-bits", 256), "takes at most 128"),
    ]:
        pagelink("node", "add", name, *options, at=sqlite)
        exported = pagelink("node", "export", name, at=sqlite)
        assert cause in bench.flash(*FROZEN, "--identity", "-", stdin=exported, status=1)
    assert bench.chip.programmed == bench.cells.erased == []
