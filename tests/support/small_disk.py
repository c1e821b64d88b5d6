"""A disk that a test can fill."""

import os
import subprocess
import sys

import pytest


@pytest.fixture
def small_disk(tmp_path):
    """An 8 MB file system in a mount namespace, reached through the process that holds it."""
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=8m pagelink "$0" && echo ready && exec cat'
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    with subprocess.Popen(
        ["unshare", "--mount", *as_root, "sh", "-c", script, tmp_path / "disk"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield holder.pid, tmp_path / "disk"


def fill(run, disk):
    """`run` runs a command where the disk is mounted."""
    # Commits would otherwise still fit into the part of the journal that SQLite uses again.
    emptying = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2])"
    run(sys.executable, "-c", emptying, disk / "pagelink.db", "PRAGMA wal_checkpoint(TRUNCATE)")
    run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k", "oflag=append", "conv=notrunc")
