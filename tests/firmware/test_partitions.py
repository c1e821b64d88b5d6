"""A preset's partition table, as the build reads it from a copy of the firmware."""

import json
import re
import shutil
import subprocess

import pytest

from pagelink_tools.paths import firmware_dir

HEADER = "generated/pagelink/partitions.h"
FORGOTTEN = "JOURNAL_*", "SLOT", "BOOTLOADER", "APP", "ONE_WAY", "KEYLESS", "FACE", "TRIAL_*"
FORGOTTEN += "RADIO*", "REGION"
SLOT = "-DPAGELINK_SLOT=1"


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    root = tmp_path_factory.mktemp("partitions")
    firmware = shutil.copytree(firmware_dir(), root / "firmware")

    def configure(board, *options, without=(), build=False, result=HEADER, **partitions):
        """Returns a file of the build, or else CMake's complaint on one line."""
        preset = json.loads((firmware / f"boards/{board}.json").read_text())
        for name, fields in partitions.items():
            preset["partitions"][name] = dict(
                zip(("memory", "address", "bytes"), fields, strict=False)
            )
        for field in without:
            del preset[field]
        (firmware / "boards/copied.json").write_text(json.dumps(preset))
        built = root / board
        forgotten = [f"-UPAGELINK_{name}" for name in FORGOTTEN]
        command = ["cmake", "-G", "Ninja", "-S", firmware, "-B", built, *forgotten]
        done = subprocess.run(
            [*command, "-DPAGELINK_BOARD=copied", *options], capture_output=True, text=True
        )
        if done.returncode:
            return " ".join(done.stderr.split())
        if build:
            subprocess.run(["cmake", "--build", built], check=True)
        return (built / result).read_text()

    return configure


@pytest.mark.parametrize(
    ("board", "journal"),
    [
        ("uno", "0x200U, 512UL, 0UL"),
        ("mega", "0xe00U, 512UL, 0UL"),
        ("microbit", "0x3f000U, 4096UL, 1024UL"),
        ("nucleo-f4", "0x8020000U, 393216UL, 131072UL"),
    ],
)
def test_the_journal_is_where_the_release_has_it_with_or_without_a_table(configure, board, journal):
    assert f"X(journal, {journal})" in configure(board)
    assert f"X(journal, {journal})" in configure(board, without=("partitions", "freertos_port"))


def test_a_larger_journal_grows_downwards_but_not_over_its_neighbour(configure):
    larger = "-DPAGELINK_JOURNAL_BYTES=1024"
    assert "X(journal, 0x0U, 1024UL, 0UL)" in configure("uno", larger)
    assert "'journal' and 'log' overlap" in configure("uno", larger, log=("eeprom", 0, 64))


@pytest.mark.parametrize(
    ("board", "log"),
    [("microbit", "0x27000U, 98304UL, 1024UL"), ("nucleo-f4", "0x8004000U, 49152UL, 16384UL")],
)
def test_a_preset_without_a_table_gets_its_chips_log(configure, board, log):
    assert f"X(log, {log})" in configure(board, without=("partitions", "freertos_port"))


def test_one_line_adds_a_partition(configure):
    assert "X(log, 0x0U, 512UL, 0UL)" in configure("uno", log=("eeprom", 0, 512), build=True)


@pytest.mark.parametrize(
    ("board", "photos", "complaint"),
    [
        ("uno", ("eeprom", 0, 513), "'journal' and 'photos' overlap"),
        ("uno", ("eeprom", 1024, 16), "outside the eeprom"),
        ("uno", ("tape", 0, 16), "'tape', which has no driver"),
        ("uno", ("eeprom", "1k", 16), "needs a number"),
        ("uno", ("eeprom", 0), "has no 'bytes'"),
        ("microbit", ("flash", "0x3EC00", 1024), "overlaps the image"),
        ("nucleo-f4", ("flash", "0x08080000", 4096), "not whole pages of 131072 bytes"),
    ],
)
def test_a_bad_partition_is_refused(configure, board, photos, complaint):
    assert complaint in configure(board, photos=photos)


def layout(configure, board, *options, **partitions):
    cache = configure(board, *options, result="CMakeCache.txt", **partitions)
    return re.search("^PAGELINK_LAYOUT:INTERNAL=(.*)", cache, re.MULTILINE)[1]


@pytest.mark.parametrize(
    ("board", "text"),
    [
        (
            "microbit",
            "boot=0x0+0x4000 slot0=0x4000+0x11000 slot1=0x15000+0x11000 "
            "journal=0x3f000+0x1000 keys=0x26000+0x1000 log=0x27000+0x18000",
        ),
        (
            "nrf52840-dk",
            "boot=0x0+0x4000 slot0=0x4000+0x6a000 slot1=0x6e000+0x6a000 "
            "journal=0xfc000+0x4000 keys=0xd8000+0x4000 log=0xdc000+0x20000",
        ),
        (
            "nucleo-f4",
            "boot=0x8000000+0x4000 slot0=0x8020000+0x20000 slot1=0x8040000+0x20000 "
            "journal=0x8004000+0xc000 keys=0x8004000+0xc000 log=0x8010000+0x8000,0x8060000+0x8000",
        ),
    ],
)
def test_a_layout_never_changes_since_nodes_would_refuse_every_later_image(configure, board, text):
    assert layout(configure, board, SLOT) == text
    assert layout(configure, board, "-DPAGELINK_BOOTLOADER=ON") == text


def test_an_nrfs_slots_make_room_for_a_presets_partition(configure):
    text = layout(configure, "microbit", SLOT, photos=("flash", "0x21C00", 1024))
    assert "slot0=0x4000+0xe000 slot1=0x12000+0xe000 " in text
    assert "at least 48 KB" in configure("microbit", SLOT, photos=("flash", "0xB000", 1024))


def test_a_larger_stm32_keeps_its_own_journal_and_log(configure):
    journal, log = ("flash", "0x08080000", "0x60000"), ("flash", "0x08004000", "0xC000")
    assert layout(configure, "nucleo-f4", SLOT, journal=journal, log=log).endswith(
        "journal=0x8080000+0x60000 keys=0x8080000+0x60000 log=0x8004000+0xc000"
    )


@pytest.mark.parametrize(
    ("board", "line", "complaint"),
    [
        ("nrf52840-dk", "photos flash 0x80000 4096", "'slot1' and 'photos' overlap. The boot"),
        ("nucleo-f4", "photos flash 0x08060000 0x20000", "'photos' and 'log_page_1' overlap"),
        ("nrf52840-dk", "slot1 flash 0x80000 4096", "are the bootloader's"),
    ],
)
def test_an_application_cannot_take_a_slots_flash(configure, tmp_path, board, line, complaint):
    (tmp_path / "app.c").write_text("")
    (tmp_path / "app.cmake").write_text(f"pagelink_partition({line})")
    assert complaint in configure(board, SLOT, f"-DPAGELINK_APP={tmp_path}")


@pytest.mark.parametrize(
    ("board", "option", "complaint"),
    [
        ("uno", "SLOT=0", "An AVR has no room"),
        ("microbit", "SLOT=2", "must be 0 or 1"),
        ("microbit", "ONE_WAY=ON", "A one-way node hears nothing"),
        ("microbit", "KEYLESS=ON", "A keyless program is no node"),
        ("microbit", "FACE=flash", "a table for one node's key"),
        ("microbit", "TRIAL_LIMIT_S=10", "must be more than PAGELINK_TRIAL_S"),
        ("nucleo-f4", "JOURNAL_IN_RAM=ON", "cannot write its flash"),
    ],
)
def test_what_cannot_be_updated_gets_no_slot(configure, board, option, complaint):
    assert complaint in configure(board, SLOT, f"-DPAGELINK_{option}")


@pytest.mark.parametrize(("spreading_factor", "limit_s"), [(7, 3600), (12, 28 * 319)])
def test_a_trial_on_lora_has_time_to_describe_new_channels(configure, spreading_factor, limit_s):
    lora = "RADIO=sx127x", "REGION=eu868", f"RADIO_SF={spreading_factor}"
    options = (f"-DPAGELINK_{each}" for each in lora)
    cache = configure("nucleo-f4", SLOT, *options, result="CMakeCache.txt")
    assert f"PAGELINK_TRIAL_LIMIT_S:STRING={limit_s}\n" in cache
