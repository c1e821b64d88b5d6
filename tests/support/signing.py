"""Signing keys as the manual says to make them, and a small release that needs no compiler."""

import subprocess
import sys
from pathlib import Path

from support.processes import ROOT

FROZEN_RELEASE = ROOT / "tests/proofs/frozen-releases/1"
"""For nrf52840-dk. Each program is cut down to its first 64 bytes."""
FROZEN_PUBLIC_KEY = FROZEN_RELEASE.with_name("1-public.pem")


def imgtool(*arguments, stdin=None, status=0):
    command = [Path(sys.executable).with_name("imgtool"), *arguments]
    # With no terminal, a password is read from standard input.
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, start_new_session=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def keygen(path, kind="ed25519", password=None):
    asks = ["-p"] * bool(password)
    imgtool("keygen", "-t", kind, "-k", path, *asks, stdin=f"{password}\n" * 2)
    return path
