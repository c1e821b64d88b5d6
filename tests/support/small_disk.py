"""A disk that a test can fill."""

import os
import subprocess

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
