"""`pagelink release` and `pagelink sign`, with MCUboot's own imgtool."""

import base64
import json
import os
import shutil

import pytest

from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools import boards, cmake
from pagelink_tools.build import build_firmware
from pagelink_tools.release import Release, build_release
from pagelink_tools.release.signing_keys import read_public_key
from support.processes import ROOT, pagelink, pagelink_process
from support.signing import FROZEN_PUBLIC_KEY, FROZEN_RELEASE, imgtool, keygen

RELEASE = "release", "--board", "nrf52840-dk", "--version", "1.2.0"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return keygen(tmp_path_factory.mktemp("key") / "signing.pem")


@pytest.fixture
def frozen(tmp_path):
    return shutil.copytree(FROZEN_RELEASE, tmp_path / "frozen")


@pytest.fixture
def no_builds(monkeypatch):
    monkeypatch.setattr(cmake, "build", lambda *_: pytest.fail("it began to build"))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_imgtool_accepts_a_release_whether_it_is_signed_here_or_elsewhere(key, tmp_path):
    here, elsewhere = tmp_path / "new/here", tmp_path / "else where"
    said = pagelink(*RELEASE, "--signing-key", key, "--output", here, errors=True)
    assert said.startswith("Building for the ")
    assert f"pagelink update NAME --release {here}" in said
    assert "forward-secret" in said
    assert files(here).keys() == {"slot0.bin", "slot1.bin", "release.json"}
    for image in here.glob("*.bin"):
        assert "Image version: 1.2.0+0" in imgtool("verify", "-k", key, image)
        imgtool("verify", "-k", FROZEN_PUBLIC_KEY, image, status=1)

    before = pagelink(*RELEASE, "--unsigned", "--output", elsewhere)
    assert f"pagelink sign '{elsewhere}'" in before
    (hidden := elsewhere / "._slot0.bin").touch()
    no_compiler = os.environ | {"PATH": str(tmp_path)}
    shown = pagelink_process("sign", elsewhere, "--signing-key", key, env=no_compiler)
    hidden.unlink()
    assert shown.splitlines()[:5] == before.splitlines()[:5]
    assert files(elsewhere) == files(here)

    pagelink(*RELEASE, "--signing-key", key, "--output", here)
    assert "this release, signed" in pagelink(*RELEASE, "--unsigned", "--output", here, status=1)
    assert files(elsewhere) == files(here)

    built = json.loads(pagelink("build", *RELEASE[1:], "--forward-secret", "--slot", 0, "--json"))
    image = Release.read(here).images[0]
    assert 0 < len(image.data) - 512 - built["flash_bytes"] < 300
    assert built["flash_room_bytes"] < 0x6A000 - 4096

    facts = image.address, image.version, image.board, image.storage
    (here / "slot0.bin").write_bytes(FirmwareImage.unsigned(bytes(8), *facts, b"else").data)
    assert "different builds" in pagelink("sign", here, "--signing-key", key, status=1)


def test_a_key_with_a_password_is_asked_for(frozen, tmp_path):
    key = keygen(tmp_path / "locked.pem", password="sésame")
    sign = "sign", frozen, "--signing-key", key, "--output", tmp_path / "signed"
    assert "not the password" in pagelink(*sign, stdin="sesame\n", status=1)
    assert "sésame" not in pagelink(*sign, stdin="sésame\n")
    assert "validated" in imgtool(
        "verify", "-k", key, tmp_path / "signed/slot1.bin", stdin="sésame\n"
    )


def test_a_key_that_cannot_sign_is_refused_by_name(key, tmp_path, no_builds):
    (tmp_path / "short.pem").write_text(key.read_text()[:60])
    (tmp_path / "public.pem").write_text(imgtool("getpub", "-e", "pem", "-k", key))
    for path, cause in {
        keygen(tmp_path / "p256.pem", "ecdsa-p256"): "verifies only Ed25519",
        tmp_path / "public.pem": "holds a public key",
        tmp_path / "short.pem": "holds no private key",
        tmp_path / "none.pem": "No such file",
        tmp_path: "Is a directory",
    }.items():
        said = pagelink(*RELEASE, "--signing-key", path, "--output", tmp_path / "out", status=1)
        assert cause in said
        assert str(path) in said
        assert key.read_text().splitlines()[1][:20] not in said
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["release", "flash"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--board", "mega"), "has an AVR"),
        (("--board", "microbit", "--one-way"), "one-way node hears nothing"),
    ],
)
def test_what_cannot_be_updated_says_so(command, options, cause, key, tmp_path, no_builds):
    place = ("--output", tmp_path / "out") if command == "release" else ("shed",)
    said = pagelink(command, *place, *options, "--version", 1, "--signing-key", key, status=1)
    assert cause in said
    assert "cannot be updated over the link" in said


def test_a_program_whose_own_options_make_it_keyless_says_so_too(tmp_path, no_builds):
    options = "--example", "radio-bridge", "--unsigned", "--output", tmp_path
    assert "no node, so it cannot be updated" in pagelink(*RELEASE, *options, status=1)


def test_a_folder_with_another_release_is_left_as_it_is(frozen, key, no_builds):
    release = "release", "--board", "nrf52840-dk", "--signing-key", key, "--output", frozen
    assert "holds version 1.2.0" in pagelink(*release, "--version", "1.3", status=1)
    assert "not a version" in pagelink(*release, "--version", "1.2.0-rc1", status=2)
    assert "with another key" in pagelink("sign", frozen, "--signing-key", key, status=1)
    assert files(frozen) == files(FROZEN_RELEASE)
    (frozen / "other.bin").touch()
    assert "holds other.bin" in pagelink(*release, "--version", "1.2", status=1)


def test_another_build_of_the_same_version_replaces_nothing(frozen, key):
    said = pagelink(*RELEASE, "--signing-key", key, "--output", frozen, status=1)
    assert "another build of version 1.2.0" in said
    assert files(frozen) == files(FROZEN_RELEASE)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("slot0.bin", lambda data: data[:-1], "truncated"),
        ("slot1.bin", lambda data: data[:520] + b"x" + data[521:], "altered"),
        ("slot1.bin", lambda _: (FROZEN_RELEASE / "slot0.bin").read_bytes(), "The slot of"),
        ("release.json", lambda data: data[:-9], "Invalid JSON"),
        ("release.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "format 2"),
        ("release.json", lambda data: data.replace(b"1.2.0", b"1.3.0"), "The version of"),
        ("release.json", lambda data: data.replace(b"true", b"false"), "The storage of"),
        ("release.json", lambda data: data.replace(b"0xfc000", b"0xfb000"), "The storage of"),
        ("release.json", lambda data: data.replace(b"115200", b"0"), "baud"),
    ],
)
def test_a_damaged_release_is_not_signed(name, change, cause, frozen, key, tmp_path):
    (frozen / name).write_bytes(change((frozen / name).read_bytes()))
    said = pagelink("sign", frozen, "--signing-key", key, "--output", tmp_path / "out", status=1)
    assert cause in said
    assert name in said
    assert not (tmp_path / "out").exists()


def test_the_frozen_release_opens_whole_and_is_written_alike(tmp_path):
    release = Release.read(FROZEN_RELEASE).trusting(read_public_key(FROZEN_PUBLIC_KEY))
    manifest, held = release.manifest, json.loads((FROZEN_RELEASE / "release.json").read_text())
    assert (release.board, release.version) == ("nrf52840-dk", (1, 2, 0))
    assert (manifest.forward_secret, manifest.key_bits, manifest.baud) == (True, 128, 115_200)
    assert manifest.schema.descriptors == base64.b64decode(held["schema"]["descriptors"])
    release.write(tmp_path)
    assert files(tmp_path) == files(FROZEN_RELEASE)


@pytest.mark.campaign
def test_both_slots_give_up_the_backlog_and_forward_secrecy_alike(tmp_path):
    plain = build_firmware("microbit", slot=0, backlog="off")
    spare = boards.load("microbit").ram_bytes - plain.ram_bytes
    source = (ROOT / "firmware/examples/sensor/sensor.c").read_text()
    ballast = f"volatile char ballast[{spare - 16}];\nvoid pl_main(void) {{\n    ballast[0] = 1;"
    (tmp_path / "full.c").write_text(source.replace("void pl_main(void) {", ballast))
    release = build_release("microbit", tmp_path, Version(2))
    assert [(each.backlog, each.forward_secret) for each in release.firmwares] == [
        ("off", False)
    ] * 2
