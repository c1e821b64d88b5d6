"""The unit and the configuration in docs/systemd.md."""

import configparser
import subprocess
import sys
from pathlib import Path

import pytest

from pagelink_gateway.location import Location
from support.manual import code_in, left_running, localised, page_text, run_in_shell
from support.nodes import LiveNode, add_node
from support.processes import eventually, free_port, pagelink

PAGE = page_text("systemd.md")
PROGRAM = {"/opt/pagelink/bin": Path(sys.executable).parent}


def unit_in(page):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(*code_in(page, "ini"))
    return unit


def complaints(page, folder):
    """systemd-analyze exits with 0 after a setting that it ignores, so its words count too."""
    file = folder / "pagelink.service"
    file.write_text(*code_in(localised(page, PROGRAM), "ini"))
    done = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True)
    said = [line for line in (done.stdout + done.stderr).splitlines() if file.name in line]
    assert said or done.returncode == 0, done.stderr
    return said


def test_systemd_accepts_the_unit(tmp_path):
    assert complaints(PAGE, tmp_path) == []


@pytest.mark.parametrize("fault", [("UMask=", "UMasc="), ("pagelink gateway --", "absent --")])
def test_that_check_finds_a_fault(fault, tmp_path):
    assert complaints(PAGE.replace(*fault), tmp_path)


def test_the_unit_is_unprivileged_and_private_and_waits_for_the_clock():
    unit = unit_in(PAGE)
    service = unit["Service"]
    assert "time-sync.target" in unit["Unit"]["After"].split()
    assert (service["User"], service["SupplementaryGroups"]) == ("pagelink", "dialout")
    assert (service["StateDirectoryMode"], service["UMask"]) == ("0700", "0077")
    assert f'data_dir = "/var/lib/{service["StateDirectory"]}"' in code_in(PAGE, "toml")[0]
    # Each of these would shut the gateway out of serial ports.
    assert not any(name in service for name in ("PrivateDevices", "DevicePolicy", "ProtectClock"))


def test_its_command_line_stores_and_publishes_a_reading(broker, tmp_path):
    port = free_port()
    stand_ins = {
        "/etc/pagelink": tmp_path,
        "/var/lib/pagelink": tmp_path / "state",
        "/dev/ttyACM0": f"udp://127.0.0.1:{port}",
        "mqtt://localhost": broker.url,
        "sudo -u pagelink ": "",
    }
    page = localised(PAGE, PROGRAM | stand_ins)
    (tmp_path / "pagelink.toml").write_text(*code_in(page, "toml"))
    (status,) = (command for command in code_in(page, "sh") if " status " in command)
    identity = add_node(Location(tmp_path / "state"), "shed")
    listener = broker.listen()
    with (
        left_running(unit_in(page)["Service"]["ExecStart"], tmp_path, "gateway ready"),
        LiveNode(identity, ("127.0.0.1", port)) as node,
    ):
        node.report({0: 215})
        published = eventually(lambda: listener.json_on("pagelink/shed/reading"))
        assert published[0]["values"] == {"temperature": 21.5}
        assert "shed" in run_in_shell(status, tmp_path)


def test_the_key_file_as_a_credential(tmp_path):
    ((unit,), (drop_in,)) = code_in(PAGE, "ini"), code_in(PAGE, "systemd")
    assert complaints(PAGE.replace(unit, unit + drop_in), tmp_path) == []
    stand_ins = {
        "/etc/pagelink": tmp_path,
        "/var/lib/pagelink": tmp_path / "state",
        "/dev/ttyACM0": "udp://127.0.0.1:0",
        'url = "mqtt://localhost"': "",
        "sudo -u pagelink ": "",
        "%d": tmp_path / "credentials",
    }
    page = localised(PAGE, PROGRAM | stand_ins)
    (tmp_path / "pagelink.toml").write_text(*code_in(page, "toml"))
    (tmp_path / "keys").mkdir()
    add_node(Location(tmp_path / "state"), "shed")
    run_in_shell(*(line for line in page.splitlines() if "key-file encrypt" in line), tmp_path)
    service = dict(line.split("=", 1) for line in code_in(page, "systemd")[0].splitlines()[1:])
    name, source = service["LoadCredential"].split(":")
    # What systemd does with a credential.
    subprocess.run(["install", "-D", "-m", "440", source, tmp_path / "credentials" / name])
    command = f"env {service['Environment']} {unit_in(page)['Service']['ExecStart']}"
    with left_running(command, tmp_path, "gateway ready"):
        pagelink("key-file", "check", "--config", tmp_path / "pagelink.toml", "--key-file", source)
