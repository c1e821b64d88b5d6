"""The key file under real gateways, through kills, and as the manual sets it up."""

import asyncio
import os
import struct
import subprocess
from dataclasses import replace

import pytest

from pagelink_protocol.frames import HEADER_LENGTH, FrameType
from pagelink_tools.bench.gateway.measure import enrol
from support.key_search import encrypt, found_in, stolen, stored_secrets
from support.nodes import add_node, busy_fleet, stored_ids
from support.processes import PAGELINK, TOKEN, free_port, pagelink, status, store_options


def frames_in(capture):
    data, start = capture.read_bytes(), 24
    while start < len(data):
        (length,) = struct.unpack_from("<I", data, start + 8)
        yield data[start + 16 : start + 16 + length]
        start += 16 + length


def test_a_busy_gateway_loses_nothing_while_the_file_is_made_and_changed(
    location, start_gateway, tmp_path, monkeypatch
):
    port, capture = free_port(), tmp_path / "capture.pcap"
    options = "--link", f"udp://127.0.0.1:{port}", "--http", "127.0.0.1:0"
    gateway = start_gateway(location, *options, "--capture", capture)
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    with busy_fleet(location, [("127.0.0.1", port)], count=5, pause_s=0.01) as fleet:
        fleet.delivers(50)
        keys = stored_secrets(location)
        first = encrypt(location, tmp_path / "first.key")
        fleet.delivers(50)
        said = pagelink("node", "add", "shed", "--gateway", gateway.url, status=1)
        assert "encrypted under the key file" in said
        second = replace(location, key_file=tmp_path / "second.key")
        pagelink("key-file", "change", second.key_file, at=first)
        fleet.delivers(50)
        said = pagelink("backup", tmp_path / "backup.db", "--gateway", gateway.url)
        assert f"under the key file with id {status(location)['key_file_id']}" in said
        gateway.stop()
        assert "restart it with that file" in gateway.log
        # The mode of a Docker secret.
        second.key_file.chmod(0o444)
        gateway = start_gateway(second, *options)
        fleet.delivers(50)
        pagelink("node", "add", "shed", "--gateway", gateway.url)
    assert stored_ids(location) == sorted(fleet.acknowledged_ids())
    keys.add(add_node(second, "gate").key)
    assert not found_in(stolen(location) + (tmp_path / "backup.db").read_bytes(), keys)

    # Each node had one session, so a header that came twice would be a nonce that did.
    frames = list(frames_in(capture))
    acks = [frame[:HEADER_LENGTH] for frame in frames if frame[0] & 0x1F == FrameType.ACK]
    assert len(acks) == len(set(acks)) >= 150


KILL = """
import os
from pagelink_gateway.store import encryption
def kill(*_):
    os.kill(os.getpid(), 9)
encryption.{} = kill
"""


@pytest.mark.parametrize(
    ("before", "is_encrypted"), [("_convert_tokens", False), ("erase_traces", True)]
)
def test_a_kill_leaves_a_whole_store_and_the_same_command_finishes(
    location, before, is_encrypted, customise_python, tmp_path
):
    identities, file = asyncio.run(enrol(location, 50)), tmp_path / "store.key"
    keys = {identity.key for identity in identities}
    customise_python(KILL.format(before))
    command = [*PAGELINK, "key-file", "encrypt", file, *store_options(location)]
    killed = subprocess.run(command, capture_output=True)
    assert killed.returncode == -9
    assert bool(status(location)["key_file_id"]) == is_encrypted
    assert stored_secrets(location) & keys == (set() if is_encrypted else keys)
    keyed, made = replace(location, key_file=file), file.read_bytes()
    said = pagelink("key-file", "check", at=keyed, status=1)
    assert ("may still hold" if is_encrypted else "are not encrypted") in said
    encrypt(location, file)
    assert file.read_bytes() == made
    assert not found_in(stolen(location), keys)
    pagelink("key-file", "decrypt", at=keyed)
    assert stored_secrets(location) == keys


def test_a_file_that_may_not_be_read_is_named(sqlite, tmp_path):
    keyed = encrypt(sqlite, tmp_path / "store.key")
    keyed.key_file.chmod(0)
    # Without these capabilities, even root obeys a file's mode.
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*as_a_user, *PAGELINK, "status", *store_options(keyed)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert f"Cannot read the key file {keyed.key_file}: Permission denied." in done.stderr
