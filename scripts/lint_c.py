"""clang-format on every C file, and clang-tidy on each with the flags of the target it is for.

A node's sources take their flags from a real build. All others take them from their path.
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pagelink_gateway.errors import UserError
from pagelink_tools import boards, programs, third_party
from pagelink_tools.boards import Board
from pagelink_tools.build import boards_for, build_bootloader, build_firmware, build_initialiser

ROOT = Path(__file__).resolve().parents[1]
FIRMWARE = ROOT / "firmware"
PROBE = ROOT / "tests/firmware/probe"
FORMATTED = {".c", ".h", ".cpp", ".ino"}
# What decides how a file is parsed. Clang does not know all of GCC's other options.
PARSING_FLAG = re.compile(r"-(D|U|I|std=|mmcu=|mcpu=|mthumb|mfpu=|mfloat-abi=)")
FLAGS_WITH_A_PATH = ("-isystem", "-include")
UPDATES_ON = ("-UPL_FIRMWARE_REPORT", "-DPL_FIRMWARE_REPORT=1", "-DPL_UPDATES=1")
TRIPLES = {"avr-gcc": "avr", "arm-none-eabi-gcc": "arm-none-eabi"}


@functools.cache
def build(board: Board | str, app: Path | str = "sensor", **settings: Any) -> Path:
    return build_firmware(board, app, **settings).elf


def slot_build() -> Path:
    return build("nucleo-f4", PROBE, slot=0)


@functools.cache
def cross_flags(compiler: str) -> list[str]:
    """The compiler's target and its C library. Clang has its own stdint.h and the like."""
    search = programs.run([compiler, "-xc", "-E", "-Wp,-v", os.devnull], f"Asking {compiler}")
    folders = [Path(line.strip()) for line in search.splitlines() if line.startswith(" /")]
    libraries = [f"-isystem{folder}" for folder in folders if (folder / "string.h").exists()]
    # Clang rejects the inline assembly in avr/wdt.h, even where nothing calls it.
    skipped = ["-D_AVR_WDT_H_", "-DWDTO_15MS=0"] * (compiler == "avr-gcc")
    return [f"--target={TRIPLES[compiler]}", "-nostdlibinc", "-Os", *skipped, *libraries]


def flags_by_path(file: Path) -> list[str]:
    words = set(re.split(r"[/_.]", str(file.relative_to(ROOT))))
    includes = [
        *FIRMWARE.glob("*/include"),
        *FIRMWARE.glob("payload/*/include"),
        FIRMWARE / "link/src",
        file.parent.parent,
    ]
    flags = ["-std=gnu11", *(f"-I{folder}" for folder in includes)]
    flags += [f"-isystem{tinycbor() / 'src'}", "-isystem/usr/include/simavr"]
    if words & {"simulator", "runner", "host"}:
        pass
    elif words & {"avr", "masked"}:
        flags += [*cross_flags("avr-gcc"), "-mmcu=atmega328p", "-D__AVR_ARCH__=5"]
        flags += ["-DPL_PROFILE=PL_PROFILE_MASKED"] * ("masked" in words)
    elif "cortex-m" in words:
        flags += [*cross_flags("arm-none-eabi-gcc"), "-mcpu=cortex-m4", "-mthumb"]
    elif "msp430" in words:
        flags += ["--target=msp430", "-ffreestanding"]
    flags += ["-DPL_PROFILE=PL_PROFILE_FAST"] * ("fast" in words)
    flags += ["-DPL_PROFILE=PL_PROFILE_BITSLICED"] * ("bitsliced" in words)
    return flags + own_flags(file)


def own_flags(file: Path) -> list[str]:
    """A compile_flags.txt, which clangd reads too, adds flags in and below its folder.

    It holds one flag to a line, and its paths start from that folder.
    """
    for folder in file.parents:
        if folder.is_relative_to(ROOT) and (listing := folder / "compile_flags.txt").exists():
            return [f"-working-directory={folder}", *listing.read_text().splitlines()]
    return []


@functools.cache
def tinycbor() -> Path:
    return third_party.fetch("tinycbor")


def builds_that_may_compile(file: Path) -> Iterator[Path]:
    """Their .elf files."""
    area, name, *_ = (*file.relative_to(FIRMWARE).parts, "")
    if area == "examples":
        yield build(boards_for(name)[0], name)
    elif (area, name) == ("payload", "messages"):
        example = next(FIRMWARE.glob("examples/*/*.proto")).parent.name
        yield build(boards_for(example)[0], example)
    elif (area, name) == ("node", "initialiser"):
        yield build_initialiser("uno").elf
    elif (area, name) == ("drivers", "spi_nor"):
        yield build("uno", backlog="spi")
    elif name in ("sx127x", "radio_link.c"):
        yield build("pro-mini", radio="sx127x", region="eu868")
    elif (area, name) == ("boot", "cortex-m"):
        yield build_bootloader(boards.load("nrf52840-dk"))[0]
    elif file.name in ("updates.c", "trial.c", "split_log.c"):
        yield slot_build()
    elif area == "drivers":
        yield build("uno", "radio-bridge")
    elif file.match("chips/nrf52/radio.c"):
        yield build("nrf52840-dk", radio="nrf52")
    elif area in ("node", "chips", "runtimes") and name != "arduino":
        presets = [boards.load(board) for board in ("uno", *boards.names())]
        users = [board for board in presets if name in (board.port, board.runtime)]
        for board in users or presets:
            yield build(board)
            if options := board.simulator.get("build_options"):
                yield build_firmware(board, options=options).elf
            if board.name == "uno":
                yield build(board, one_way=True)
            if board.port == name:
                yield build(board, forward_secret=True)


def compile_commands(elf: Path) -> dict[Path, list[str]]:
    found = {}
    for entry in json.loads(elf.with_name("compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        if entry["file"].endswith(".c"):
            flags = [*cross_flags(Path(compiler).name)]
            for word, following in zip(words, [*words[1:], ""], strict=True):
                if word in FLAGS_WITH_A_PATH:
                    flags += [word, following]
                elif PARSING_FLAG.match(word):
                    flags.append(word)
            found[Path(entry["file"]).resolve()] = flags
    return found


def flags_for(file: Path, known: dict[Path, list[str]]) -> list[str]:
    """`known` gathers what the builds so far have compiled."""
    if file.parent == PROBE:
        return compile_commands(slot_build())[file]
    if file.is_relative_to(FIRMWARE):
        area = file.relative_to(FIRMWARE).parts[0]
        if area != "crypto" and file in known:
            return known[file]
        for elf in builds_that_may_compile(file):
            known.update(compile_commands(elf))
            if file in known:
                return known[file]
    return flags_by_path(file)


def project_files(paths: list[str]) -> list[Path]:
    wanted = [Path(path).resolve() for path in paths] or [ROOT]
    for path in wanted:
        if not (path.exists() and path.is_relative_to(ROOT)):
            raise UserError(f"{path} is not a file or folder of this project.")
    listing = programs.run(["git", "ls-files", "-coz", "--exclude-standard", *wanted], "git", ROOT)
    files = {ROOT / name for name in listing.split("\0")}
    return sorted(file for file in files if file.suffix in FORMATTED and file.exists())


def passes(command: list[str | Path]) -> bool:
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if finished.returncode != 0:
        print(finished.stdout + finished.stderr, end="", flush=True)
    return finished.returncode == 0


def main(paths: list[str]) -> int:
    files = project_files(paths)
    if not files:
        print("lint-c: there is no C in those paths")
        return 0
    commands: list[list[str | Path]] = [
        [programs.require("clang-format"), "--dry-run", "--Werror", *files]
    ]
    known: dict[Path, list[str]] = {}
    tidy = programs.require("clang-tidy")
    for file in files:
        if file.suffix == ".c":
            commands.append([tidy, "--quiet", file, "--", *flags_for(file, known)])
            if file.parent == FIRMWARE / "link/src" and "#if PL_FORWARD_SECRET" in file.read_text():
                commands.append([*commands[-1], "-UPL_FORWARD_SECRET", "-DPL_FORWARD_SECRET=1"])
            if file.parent == FIRMWARE / "link/src" and "#if PL_UPDATES" in file.read_text():
                commands.append([*commands[-1], *UPDATES_ON])
            if file.name in ("link_task.c", "startup.c"):
                commands.append(
                    [tidy, "--quiet", file, "--", *compile_commands(slot_build())[file]]
                )
            if file.parent == FIRMWARE / "payload/channels":
                commands.append([*commands[-1], "-DPL_CHANNEL_KINDS=1"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint-c: {len(files)} files, {failures} of {len(commands)} checks failed")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"lint-c: {error}")
