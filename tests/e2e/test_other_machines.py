"""Installing on a computer that lacks what ours has: a conda, a 64-bit system, libpq."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from support.processes import ROOT, pagelink_process, store_options

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_setup_fetches_compose_with_neither_docker_nor_micromamba(tmp_path):
    checkout, programs = tmp_path / "checkout", tmp_path / "bin"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    shutil.copy2(ROOT / "pyproject.toml", checkout)
    subprocess.run([sys.executable, "-m", "venv", checkout / ".venv"], check=True)
    # Only the step under test is left to do, and there is no apt-get to change this computer.
    (checkout / ".venv/installed-test").touch()
    (checkout / ".venv/home-assistant").mkdir()
    shutil.copy(
        ROOT / "scripts/home-assistant.txt", checkout / ".venv/home-assistant/installed.txt"
    )
    programs.mkdir()
    for name in ("cmp", "dirname", "find", "getconf", "ln", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    bare = os.environ | {"PATH": str(programs)}
    subprocess.run([checkout / "scripts/setup", "test"], env=bare, check=True)
    version = subprocess.check_output([checkout / ".venv/bin/docker-compose", "version"], text=True)
    assert "Docker Compose version" in version


def required(machine, kernel):
    computer = {"platform_machine": machine, "platform_release": kernel}
    listed = map(Requirement, PROJECT["dependencies"])
    return [each for each in listed if not each.marker or each.marker.evaluate(computer)]


@pytest.mark.parametrize(
    ("machine", "kernel"),
    [
        ("armv6l", "6.6.51+rpt-rpi-v6"),
        ("armv7l", "6.6.51+rpt-rpi-v7"),
        ("aarch64", "6.6.51+rpt-rpi-v8"),
        ("aarch64", "6.1.21-v8+"),
    ],
)
def test_32_bit_raspberry_pi_os_is_asked_for_nothing_that_it_cannot_have(machine, kernel):
    wanted = required(machine, kernel)
    assert [each.extras for each in wanted if each.name == "psycopg"] == [set()]
    assert any(each.name == "cbor2" and "6.0" not in each.specifier for each in wanted)


@pytest.mark.parametrize(
    ("machine", "kernel"),
    [
        ("x86_64", "6.1.0-28-amd64"),
        ("aarch64", "6.8.0-1018-aws"),
        ("arm64", "24.1.0"),
        ("AMD64", "10"),
    ],
)
def test_other_computers_get_psycopgs_own_libpq(machine, kernel):
    assert {"binary"} in [each.extras for each in required(machine, kernel)]


@pytest.fixture
def without_binary_wheel(tmp_path, monkeypatch):
    site = tmp_path / "site"
    site.mkdir()
    (site / "psycopg_binary.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    return site


def test_each_store_works_without_the_binary_wheel(location, without_binary_wheel):
    pagelink_process("node", "add", "shed", *store_options(location))
    assert "shed" in pagelink_process("node", "list", *store_options(location))


def test_a_missing_libpq_is_named_and_spares_sqlite(without_binary_wheel, tmp_path):
    (without_binary_wheel / "sitecustomize.py").write_text(
        "import ctypes.util, os\nctypes.util.find_library = lambda name: None\n"
        "os.environ['PATH'] = ''\n"
    )
    said = pagelink_process("node", "list", "--db", f"postgresql:///x?host={tmp_path}", status=1)
    assert "apt-get install libpq5" in said
    pagelink_process("node", "add", "shed")
