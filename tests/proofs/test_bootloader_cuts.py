"""Each board's built bootloader, on the flash that the cuts of test_update_cuts.py leave."""

import random
import subprocess
from collections import Counter

import pytest

from pagelink_protocol.firmware_messages import ResetCause
from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.slots import confirmed_trailer
from support.bootloader_chip import bootloader_chip
from support.slot_rig import (
    CHIPS,
    KEY,
    OTHER_KEY,
    PowerCut,
    SlotRig,
    Started,
    slots_build,
    write_story,
)


def states(folder, chip, program_bytes, every, stride):
    """The highest release that has run confirmed, and what both slots hold."""
    write_story(folder, chip, program_bytes)
    command = [slots_build(False) / "update_cuts", *chip.arguments(), "states", every, stride]
    with subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.PIPE) as search:
        while settled := search.stdout.read(1):
            yield settled[0], search.stdout.read(2 * chip.slot_bytes)
    assert search.returncode == 0


def boot_safely(board, settled, cells, by_watchdog=False):
    started = board.boot(cells, by_watchdog)
    image = FirmwareImage.decode(bytes(cells[started.slot * board.chip.slot_bytes :]))
    assert image.is_signed_by(KEY.public_key())
    assert image.version.major >= settled + started.on_trial
    return started


def boot_on_states(port, folder, program_bytes, every, stride, own_cuts):
    board, noise, counts = bootloader_chip(port), random.Random(1), Counter()
    with SlotRig(board.chip) as host:
        for settled, cells in states(folder, board.chip, program_bytes, every, stride):
            by_watchdog = noise.random() < 0.3
            started = boot_safely(board, settled, cells, by_watchdog)
            host.put(0, cells)
            assert started == host.boot(ResetCause.WATCHDOG if by_watchdog else ResetCause.POWER_ON)
            assert board.cells == host.get(0, len(cells))
            counts.update(["states", started])
            for word in noise.sample(range(board.written), min(board.written, own_cuts)):
                spared_bits = noise.choice([1 << noise.randrange(32), noise.getrandbits(32)])
                with pytest.raises(PowerCut):
                    board.boot(cells, by_watchdog, word, spared_bits)
                boot_safely(board, settled, board.cells)
                counts["own cuts"] += 1
    print(port, dict(counts))
    return counts


@pytest.mark.parametrize("port", CHIPS)
def test_the_bootloader_starts_a_signed_image_after_some_cuts(port, tmp_path):
    counts = boot_on_states(port, tmp_path, 8, 5, 500, 2)
    assert counts[Started(0)] and counts[Started(1)] and counts["own cuts"]


@pytest.mark.campaign
@pytest.mark.parametrize("port", CHIPS)
def test_the_bootloader_starts_a_signed_image_after_each_cut_in_a_trailer(port, tmp_path):
    counts = boot_on_states(port, tmp_path, 4000, 1, 100, 8)
    assert all(counts[Started(slot, on_trial)] for slot in (0, 1) for on_trial in (False, True))
    assert counts["own cuts"] > 100


@pytest.mark.parametrize("port", CHIPS)
def test_the_bootloader_starts_no_image_of_another_signer(port):
    board = bootloader_chip(port)
    image, trailer = board.chip.image(1, 0, key=OTHER_KEY), confirmed_trailer(1 << 24)
    cells = image.ljust(board.chip.room, b"\xff") + trailer
    assert board.boot(cells.ljust(2 * board.chip.slot_bytes, b"\xff")) is None
