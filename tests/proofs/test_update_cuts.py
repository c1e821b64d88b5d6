"""Updates under power cuts. story.h and update_cuts.c in tests/firmware/host/slots say how."""

import json
import shutil
import subprocess

import pytest

from pagelink_tools.paths import firmware_dir
from support.slot_rig import CHIPS, slots_build, write_story

TRANSFERS = 4
# These make images of more than one block, but for the nRF52's short one.
SHORT_PROGRAMS = {"nrf51": 400, "nrf52": 8, "stm32f4": 1300}
STORM_PROGRAMS = {"nrf51": 1400, "nrf52": 3500, "stm32f4": 1400}


def run(built, folder, chip, program_bytes, *mode):
    write_story(folder, CHIPS[chip], program_bytes)
    command = [built / "update_cuts", *CHIPS[chip].arguments(), *map(str, mode)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def search(*arguments, sanitize=False):
    done = run(slots_build(sanitize), *arguments)
    assert done.returncode == 0, done.stderr
    print(done.stdout)
    return json.loads(done.stdout)


def cut_everywhere(folder, chip, program_bytes, repeats, tears):
    counts = search(folder, chip, program_bytes, "cuts", repeats, tears)
    assert counts["operations"] > TRANSFERS * (program_bytes + 512) / 4
    assert counts["cuts"] >= tears * counts["operations"]
    assert counts["second_cuts"] > counts["trailer_cuts"] / 2 > 400 * repeats


@pytest.mark.parametrize("chip", CHIPS)
def test_a_cut_at_every_operation_of_short_updates(chip, tmp_path):
    cut_everywhere(tmp_path, chip, SHORT_PROGRAMS[chip], 1, 3)


@pytest.mark.parametrize("chip", CHIPS)
def test_storms_of_cuts_under_the_sanitizers(chip, tmp_path):
    counts = search(tmp_path, chip, STORM_PROGRAMS[chip], "storms", 60, 1, sanitize=True)
    assert counts["storm_cuts"] > 1500


@pytest.mark.campaign
@pytest.mark.parametrize("chip", CHIPS)
def test_a_cut_at_every_operation_of_30_kb_updates(chip, tmp_path):
    cut_everywhere(tmp_path, chip, 30 * 1024, 1, 2)


@pytest.mark.campaign
@pytest.mark.parametrize("chip", CHIPS)
def test_many_storms(chip, tmp_path):
    assert search(tmp_path, chip, STORM_PROGRAMS[chip], "storms", 5000, 2)["storm_cuts"] > 100_000


CUTS, STORMS = ("cuts", 8, 1), ("storms", 5000, 2)
# The file, its text before and after, where the search looks, and what it must say.
FAULTS = {
    "booting without the signature": (
        ("boot.c", "self->verified = true;", "self->refusal = PL_IMAGE_PASSES;"),
        ("nrf51", STORMS, "an image boots that was not signed"),
    ),
    "trusting a lone CONFIRMED": (
        ("boot.c", "if (!both[slot].trailer.firm)", "if (false)"),
        ("nrf52", CUTS, "the floor has fallen"),
    ),
    "erasing a trailer that still counts": (
        ("trailer.c", "if (record[0] == FORMAT) {", "if (false) {"),
        ("stm32f4", STORMS, "an honest image is refused"),
    ),
    "resuming after a lone OFFERED": (
        ("trailer.c", "= PL_UPDATE_IDLE;", "= PL_UPDATE_FETCHING;"),
        ("nrf52", CUTS, "a transfer has lost its id"),
    ),
    "resuming without a new FETCHED": (
        ("updater.c", "if (updater->resumed)", "if (false)"),
        ("nrf51", STORMS, "an honest image is refused"),
    ),
    "beginning a transfer on trial": (
        ("updater.c", " || status == PL_UPDATE_ON_TRIAL", ""),
        ("nrf52", STORMS, "flash is changed that must be left alone"),
    ),
}


@pytest.mark.parametrize(
    "fault",
    [*list(FAULTS)[:2], *(pytest.param(f, marks=pytest.mark.campaign) for f in list(FAULTS)[2:])],
)
def test_the_cuts_in_an_update_catch(fault, tmp_path):
    (name, old, new), (chip, mode, complaint) = FAULTS[fault]
    copy = shutil.copytree(firmware_dir() / "boot", tmp_path / "boot")
    text = (copy / name).read_text()
    assert old in text, f"{name} no longer has the text to change"
    (copy / name).write_text(text.replace(old, new))
    built = slots_build(False, copy)
    programs = SHORT_PROGRAMS if mode == CUTS else STORM_PROGRAMS
    done = run(built, tmp_path, chip, programs[chip], *mode)
    shutil.rmtree(built)
    assert complaint in done.stderr
