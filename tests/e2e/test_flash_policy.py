"""Which policy `pagelink flash` gives a key, and that the image which it writes can use it."""

import json
import os
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from pagelink_protocol.identity import Identity
from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.cli import main
from pagelink_tools.flash import listening, programmers
from support.processes import ROOT, free_port, pagelink, store_options
from support.release import Release
from support.signing import keygen


@pytest.fixture
def flash(sqlite, monkeypatch):
    """The programmer only keeps the image. Other tests cover the real ones."""
    images, ends = [], os.openpty()
    programmer = SimpleNamespace(probe=lambda: None, write=lambda image, _: images.append(image))
    monkeypatch.setattr(listening, "wait_for_initialiser", lambda *_: None)
    monkeypatch.setattr(programmers, "programmer_for", lambda *_: programmer)
    port = os.ttyname(ends[1])
    os.dup2(ends[0], ends[1])  # leaves the port free

    def run(board, *arguments, status=0, stdin=None, store=None):
        options = "--board", board, "--port", port, "--wait", 0, *(store or store_options(sqlite))
        result = CliRunner().invoke(main, list(map(str, ("flash", *arguments, *options))), stdin)
        assert result.exit_code == status, result.output
        if status:
            return result.output
        image = run.image = images.pop()
        place = slice(0x3FC0, 0x4000) if image.layout else image.locate("pl_identity_image")
        identity = Identity.decode(image.data[place])
        assert (b"pl_x25519" in image.elf.read_bytes()) == identity.forward_secret
        return identity.forward_secret, result.output

    yield run
    for end in ends:
        os.close(end)


@pytest.mark.campaign
def test_it_is_the_default_on_cortex_m_alone_and_is_kept_on_any_board(flash, sqlite):
    assert not flash("uno", "shed")[0]
    assert flash("microbit", "shed")[0]
    assert flash("uno", "shed")[0]
    assert "--no-forward-secret" in flash("uno", "shed", "--one-way", status=1)
    assert "cannot exchange" in flash("uno", "gate", "--one-way", "--forward-secret", status=1)
    assert not flash("microbit", "shed", "--no-forward-secret")[0]
    keys = json.loads(pagelink("node", "show", "shed", "--json", at=sqlite))["keys"]
    assert [key["forward_secret"] for key in keys] == [False, True, True, False]


@pytest.mark.parametrize("secret", [True, False])
@pytest.mark.campaign
def test_the_image_is_built_to_match_a_supplied_identity(secret, flash, sqlite):
    pagelink("node", "add", "shed", *["--forward-secret"] * secret, at=sqlite)
    exported = pagelink("node", "export", "shed", at=sqlite)
    assert flash("uno", "--identity", "-", stdin=exported)[0] == secret
    contrary = "--no-forward-secret" if secret else "--forward-secret"
    assert "cannot use it" in flash("uno", "--identity", "-", contrary, stdin=exported, status=1)


@pytest.mark.campaign
def test_a_program_that_the_default_would_overflow_gets_a_plain_key_and_a_warning(flash, tmp_path):
    spare = boards.load("microbit").ram_bytes - build_firmware("microbit").ram_bytes
    (tmp_path / "full").mkdir()
    source = (ROOT / "firmware/examples/sensor/sensor.c").read_text()
    ballast = f"volatile char ballast[{spare - 32}];\nvoid pl_main(void) {{\n    ballast[0] = 1;"
    (tmp_path / "full/full.c").write_text(source.replace("void pl_main(void) {", ballast))
    secret, said = flash("microbit", "shed", tmp_path / "full")
    assert not secret
    assert "Warning: this node gets a plain key" in said
    assert "without one" not in said


@pytest.mark.campaign
def test_a_gateway_of_the_first_release_makes_no_plain_key_without_a_word(flash, sqlite, tmp_path):
    if (release := Release.install()) is None:
        pytest.skip("this checkout has no history to install the release from")
    url = f"http://127.0.0.1:{free_port()}"
    with release.running("gateway", "--http", url, at=sqlite, until="gateway ready"):
        remote = "--gateway", url, "--token-file", sqlite.data_dir / "http-token"
        pagelink("node", "add", "gate", *remote)
        pagelink("node", "replace", "gate", "--no-forward-secret", *remote)
        for command in (
            ("add", "shed", "--forward-secret"),
            ("replace", "gate", "--forward-secret"),
            ("rotate", "gate"),
        ):
            assert "needs an upgrade" in pagelink("node", *command, *remote, status=1)
        assert "needs an upgrade" in pagelink("update", *remote, status=1)
        assert "gate, id" in pagelink("node", "show", "gate", *remote)
        (node,) = json.loads(pagelink("node", "list", "--json", *remote))
        assert (node["name"], node["forward_secret"]) == ("gate", False)
        assert "needs an upgrade" in flash(
            "uno", "roof", "--forward-secret", store=remote, status=1
        )
        secret, said = flash("microbit", "roof", store=remote)
        assert not secret
        assert "The gateway needs an upgrade" in said
        signed = "--signing-key", keygen(tmp_path / "signing.pem")
        secret, said = flash("microbit", "roof", *signed, store=remote)
        assert "before it can update nodes" in said
        assert "built with --no-forward-secret" in said
        assert not flash("uno", "door", "--one-way", "--version", "2.1", store=remote)[0]


@pytest.mark.campaign
@pytest.mark.parametrize("board", ["microbit", "nrf52840-dk"])
def test_a_release_with_the_same_options_suits_the_flashed_node(board, flash, sqlite, tmp_path):
    signed = "--signing-key", keygen(tmp_path / "signing.pem"), "--version", "1.2.0"
    pagelink("release", "--board", board, *signed, "--output", tmp_path / "out")
    assert flash(board, "shed", *signed)[0]
    assert (tmp_path / "out/slot0.bin").read_bytes() in flash.image.data
    layout = flash.image.layout

    exported = pagelink("node", "export", "shed", at=sqlite)
    assert flash(board, "--identity", "-", *signed, stdin=exported)[0]
    assert (tmp_path / "out/slot0.bin").read_bytes() in flash.image.data

    # So these boards have nothing to carry over.
    flash(board, "shed")
    places = [(place,) for place in (flash.image.journal, flash.image.keys, flash.image.log)]
    assert places == [layout.journal, layout.keys, layout.log]


def test_a_one_way_nodes_version_is_stored_with_its_key(flash, sqlite):
    flash("uno", "gate", "--one-way", "--version", "v2.1")
    (node,) = json.loads(pagelink("status", "--json", at=sqlite))["nodes"]
    assert (node["firmware"]["version"], node["firmware"]["board"]) == ("2.1.0", "uno")


def test_a_cortex_m_node_is_forward_secret_unasked(flash):
    secret, said = flash("microbit", "shed")
    assert secret
    assert "Warning" not in said
