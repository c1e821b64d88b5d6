"""The generated library and its sketch, compiled and linked for chips that cannot be run here.

Debian has no Arduino core for most of them, so the few calls that the sketch makes are declared
below, and each core's way of calling the compiler is imitated.
"""

import json
import re
import subprocess

import pytest

from support.processes import pagelink

CORE = """
#pragma once
#include <stddef.h>
#include <stdint.h>
enum { LOW, HIGH, OUTPUT = 1, LED_BUILTIN = 13, A0 };
struct Stream {
    void begin(long) {}
    int read() { return port; }
    void write(const uint8_t *bytes, size_t count) { while (count--) port = *bytes++; }
    void flush() {}
    volatile int port;
};
static Stream Serial;
inline void pinMode(int, int) {}
inline void digitalWrite(int, int level) { Serial.port = level; }
inline int digitalRead(int) { return Serial.port; }
inline int analogRead(int) { return Serial.port; }
inline uint32_t millis() { return Serial.port; }
inline void yield() {}
inline void delayMicroseconds(unsigned us) { Serial.port = us; }
"""
SPI_LIBRARY = """
enum { MSBFIRST, SPI_MODE0 };
struct SPISettings { SPISettings(uint32_t, int, int) {} };
static struct {
    void begin() {}
    void beginTransaction(SPISettings) {}
    uint8_t transfer(uint8_t byte) { Serial.port = byte; return Serial.port; }
    void endTransaction() {}
} SPI;
"""
OWN_LOG = """
#include <Pagelink.h>
const pl_region pl_partition_log = {};
"""
MAIN = """
#include "Sensor.ino"
pl_storage own_storage;
pl_entropy own_entropy;
int main() {
    if (!node.settings.storage) node.settings.storage = &own_storage;
    if (!node.settings.entropy) node.settings.entropy = &own_entropy;
    setup();
    for (;;) loop();
}
"""
SAMD21 = ["-DARDUINO_ARCH_SAMD", "-D__SAMD21G18A__"]
SAMD51 = ["-DARDUINO_ARCH_SAMD", "-D__SAMD51__", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    pagelink("library", folder)
    (folder / "Arduino.h").write_text(CORE)
    (folder / "pagelink_identity.h").write_text(f"#define PAGELINK_IDENTITY {{{'0,' * 64}}}\n")
    (folder / "SPI.h").write_text(SPI_LIBRARY)
    (folder / "main.cpp").write_text(MAIN)
    return folder / "Pagelink"


def compile_into(folder, library, compiler, sources):
    """Returns the errors."""
    includes = (library / "src", library / "examples/Sensor", library.parent)
    options = ["-c", "-Os", "-ffunction-sections", "-fdata-sections"]
    command = [*compiler, *options, *(f"-I{path}" for path in includes), *sources]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return finished.stderr if finished.returncode else ""


def compile_library(folder, library, compiler, assembler):
    assert compile_into(folder, library, [*compiler, "-std=gnu11"], library.rglob("*.c")) == ""
    assert compile_into(folder, library, assembler, library.rglob("*.S")) == ""


def compile_sketch(folder, library, compiler):
    options = ["-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]
    return compile_into(folder, library, [*compiler, *options], [library.parent / "main.cpp"])


def link(folder, compiler):
    elf = folder / "sketch.elf"
    subprocess.run([*compiler, *folder.glob("*.o"), "-Wl,--gc-sections", "-o", elf], check=True)
    return subprocess.run(["nm", elf], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("target", "has_drivers"),
    [
        ("atmega32u4", True),
        ("atxmega128a4u", False),
        # It has a megaAVR's processor. Debian has start-up code for neither.
        ("attiny3216 -nostartfiles -nodevicelib -Wl,-e,main", False),
    ],
)
def test_it_links_for_other_avrs(target, has_drivers, library, tmp_path):
    compiler = f"avr-gcc -mmcu={target}".split()
    compile_library(tmp_path, library, compiler, compiler)
    assert compile_sketch(tmp_path, library, compiler) == ""
    symbols = link(tmp_path, compiler)
    assert "pl_gcm_seal" in symbols
    assert ("pl_board_entropy" in symbols) == has_drivers


def test_on_an_attiny85_it_compiles_and_says_that_a_node_cannot_fit(library, tmp_path):
    compiler = ["avr-gcc", "-mmcu=attiny85"]
    compile_library(tmp_path, library, compiler, compiler)
    assert "more than this chip has" in compile_sketch(tmp_path, library, compiler)


@pytest.mark.parametrize(("cpu", "board"), [("cortex-m0plus", SAMD21), ("cortex-m4", SAMD51)])
def test_it_links_where_the_assembler_is_not_told_the_processor(cpu, board, library, tmp_path):
    """As in the platform.txt of Adafruit's SAMD core. The code must be as if it had been told."""
    untold = ["arm-none-eabi-gcc", *board]
    told = [*untold, f"-mcpu={cpu}", "-mthumb"]
    compile_library(tmp_path, library, told, untold)
    assert compile_sketch(tmp_path, library, told) == ""
    images = []
    for assembler in (untold, told):
        assert compile_into(tmp_path, library, assembler, library.rglob("*.S")) == ""
        assert "pl_arm_round_table" in link(tmp_path, [*told, "--specs=nosys.specs"])
        to_hex = ["arm-none-eabi-objcopy", "-O", "ihex", "sketch.elf", "sketch.hex"]
        subprocess.run(to_hex, cwd=tmp_path, check=True)
        images.append((tmp_path / "sketch.hex").read_bytes())
    assert images[0] == images[1]

    # A sketch of two files, with settings in a region of its own and a backlog on an SPI chip.
    (tmp_path / "own_log.cpp").write_text(OWN_LOG)
    chosen = [*told, "-DPAGELINK_SETTINGS=1", "-DPAGELINK_BACKLOG=spi"]
    assert compile_sketch(tmp_path, library, chosen) == ""
    assert compile_into(tmp_path, library, [*chosen, "-fno-exceptions"], ["own_log.cpp"]) == ""
    symbols = link(tmp_path, [*told, "--specs=nosys.specs"]).split()
    assert {"pl_link_poll_with_backlog", "pl_spi_nor_open", "pl_kept_put"} <= set(symbols)


def test_a_chip_that_it_does_not_know_gets_the_profile_with_no_table(library, tmp_path):
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m7", "-mthumb"]
    core = library / "src/crypto"
    folders = (core, core / "bitsliced", core / "cortex-m")
    sources = [file for folder in folders for file in folder.glob("*.[cS]")]
    assert compile_into(tmp_path, library, compiler, sources) == ""
    kept = ["-nostartfiles", "-Wl,--entry=pl_gcm_seal,--undefined=pl_gcm_init"]
    symbols = set(link(tmp_path, [*compiler, *kept]).split())
    assert "pl_slices_finish" in symbols
    assert not symbols & {"pl_arm_round_table", "pl_sbox"}


@pytest.mark.parametrize(
    "version", ["1.2", "1.2.3.4", "1..3", "256.0.0", "0.0.65536", "0.0.4294967297", "1.2.x"]
)
def test_a_bad_version_does_not_compile(version, library, tmp_path):
    compiler = ["avr-gcc", "-mmcu=atmega328p", f'-DPAGELINK_FIRMWARE_VERSION="{version}"']
    assert "must be three numbers" in compile_sketch(tmp_path, library, compiler)


@pytest.mark.parametrize(
    ("defines", "edition"),
    [
        ("ARDUINO_AVR_NANO", ""),
        ("ARDUINO_AVR_NANO PAGELINK_SETTINGS", "_unreported"),
        ("ARDUINO_AVR_NANO PAGELINK_SETTINGS PAGELINK_FIRMWARE_REPORT", ""),
        ("ARDUINO_AVR_UNO PAGELINK_SETTINGS", ""),
        ("ARDUINO_AVR_UNO PAGELINK_FIRMWARE_REPORT=0", "_unreported"),
    ],
)
def test_the_report_is_left_out_where_it_is_unwanted_or_has_no_room(
    defines, edition, library, tmp_path
):
    compiler = ["avr-gcc", "-mmcu=atmega328p", *(f"-D{each}" for each in defines.split())]
    assert compile_sketch(tmp_path, library, compiler) == ""
    symbols = subprocess.check_output(["nm", tmp_path / "main.o"], text=True)
    assert f"pl_link_init{edition}" in symbols.split()
    assert ("pl_sketch_report" in symbols) == (edition == "")


def profile_of(library, *compiler):
    header = library / "src/pagelink/config.h"
    macros = subprocess.check_output([*compiler, "-E", "-dM", header], text=True)
    return re.search(r"#define PL_PROFILE PL_PROFILE_(\w+)", macros)[1]


def test_a_choice_of_profile_wins_over_the_chips(library, tmp_path):
    assert profile_of(library, "avr-gcc", "-mmcu=atmega328p") == "PAGE"
    assert profile_of(library, "gcc") == "BITSLICED"
    assert profile_of(library, "gcc", "-DPL_PROFILE=PL_PROFILE_FAST") == "FAST"
    pagelink("library", tmp_path, "--profile", "page")
    assert profile_of(tmp_path / "Pagelink", "gcc") == "PAGE"


def test_it_claims_only_those_architectures(library):
    assert "architectures=avr,megaavr,samd\n" in (library / "library.properties").read_text()
    platforms = json.loads((library / "library.json").read_text())["platforms"]
    assert platforms == ["atmelavr", "atmelmegaavr", "atmelsam"]
