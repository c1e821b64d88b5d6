"""Builds of the C link for this computer."""

import functools
import os
import subprocess
from pathlib import Path

from pagelink_tools import cmake
from pagelink_tools.paths import firmware_dir

SOURCE = Path(__file__).parents[1] / "firmware" / "host"


def _firmware():
    """The mutation tests name a faulty copy in the environment."""
    return Path(os.environ.get("PAGELINK_TEST_FIRMWARE") or firmware_dir())


@functools.cache
def host_build(sanitize, forward_secret=False):
    options = {"FIRMWARE_DIR": _firmware(), "CMAKE_C_COMPILER": "gcc", "SANITIZE": int(sanitize)}
    options |= {"PAGELINK_FORWARD_SECRET": "ON"} if forward_secret else {}
    return cmake.build(SOURCE, "host-link", options)


@functools.cache
def fuzz_build(extended, forward_secret=False):
    """The fuzzers of a link with no extension, or of one with all of them and a backlog."""
    options = {"FIRMWARE_DIR": _firmware(), "CMAKE_C_COMPILER": "clang", "SANITIZE": 1, "FUZZ": 1}
    if extended:
        names = "EXTENSIONS", "GATHERING", "BACKLOG", "UPDATES"
        options |= {f"PAGELINK_{name}": "ON" for name in names}
    options |= {"PAGELINK_FORWARD_SECRET": "ON"} if forward_secret else {}
    return cmake.build(SOURCE, "fuzz", options)


def asan_is_loaded():
    return "libasan" in os.environ.get("LD_PRELOAD", "")


def environment_with_asan():
    """For a Python that loads the sanitized library: ASan's runtime must come first."""
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6")
    ]
    return os.environ | {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}
