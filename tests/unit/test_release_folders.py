"""Release folders as people copy them, and the mistakes that they make with `pagelink update`."""

import base64
import json

import pytest

from pagelink_gateway.formats.release_folder import read_release_folder
from pagelink_gateway.model import Schema
from support.live_updates import release_folder
from support.nodes import add_node
from support.processes import pagelink

SCHEMA = {
    "descriptors": base64.b64encode(b"\xfb\xff\0").decode(),
    "reading_type": "Reading",
    "command_type": None,
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folder_that_came_on_a_stick(tmp_path, encoding):
    folder = release_folder(tmp_path, schema=SCHEMA)
    images = [(folder / f"slot{slot}.bin").read_bytes() for slot in (0, 1)]
    manifest = folder / "release.json"
    manifest.write_text(manifest.read_text(), encoding, newline="\r\n")
    for file in list(folder.iterdir()):
        file.rename(folder / file.name.upper())
        (folder / f"._{file.name}").write_bytes(b"\0\5\x16\7")
    (folder / "old.bin").mkdir()
    found = read_release_folder(folder)
    assert [image.data for image in found.images] == images
    assert found.schema == Schema(b"\xfb\xff\0", "Reading")
    (folder / "RELEASE.JSON").unlink()
    assert read_release_folder(folder) == (found.images, None, None)


def manifest_with(**changes):
    return json.dumps({"schema": SCHEMA | changes}).encode()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"slot0.bin": None, "slot1.bin": None}, "holds no .bin file"),
        ({"slot1.bin": None}, "there is only one"),
        ({"slot0 copy.bin": b""}, "3 .bin files (slot0 copy.bin, slot0.bin, slot1.bin)"),
        ({"slot0.bin": b""}, '"slot0.bin" is not a firmware image'),
        ({"slot0.bin": bytes(2**20 + 1)}, "larger than the 1,048,576 bytes"),
        ({"release.json": b""}, "release.json is damaged"),
        ({"release.json": b'{\n"schema": nu'}, "not JSON, at line 2"),
        ({"release.json": b"[" * 100_000}, "release.json is damaged"),
        ({"release.json": b'{"format": 2, "schema": null}'}, "needs a newer pagelink"),
        ({"release.json": b"{}"}, '"schema" is missing'),
        ({"release.json": manifest_with(reading_type=7)}, "incomplete"),
        ({"release.json": manifest_with(descriptors="é!")}, "cannot be decoded"),
        ({"release.json": manifest_with()}, "schema"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_folder_starts_nothing(sqlite, tmp_path, files, cause):
    add_node(sqlite, "shed")
    folder = release_folder(tmp_path)
    for name, content in files.items():
        (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    arguments = "shed", "--release", folder, "--no-wait"
    assert cause in pagelink("update", *arguments, at=sqlite, status=1)
    assert pagelink("update", at=sqlite) == "No update is under way.\n"


def test_ordinary_mistakes(sqlite, tmp_path):
    add_node(sqlite, "shed")
    good, unsigned = release_folder(tmp_path), release_folder(tmp_path, "3.0.0", key=None)
    for arguments, status, cause in [
        (["shed", "--release", tmp_path / "none"], 1, "No such file or directory"),
        (["shed", "--release", good / "slot0.bin"], 1, f"give --release {good}\n"),
        (["shed", "--release", unsigned], 1, "is unsigned. `pagelink sign`"),
        (["sehd", "--release", good], 1, 'There is no node "sehd"'),
        (["--all", "--release", good], 1, "There is no microbit"),
        (["shed", "--release", good, "--timeout", "soon"], 1, "not a length of time"),
        (["shed", "--cancel"], 1, "shed is in no update"),
        (["shed", good], 2, "Give --release DIR"),
        (["--release", good], 2, "names of nodes, or --all"),
        (["shed", "--release", good, "--cancel"], 2, "only one of"),
    ]:
        assert cause in pagelink("update", *arguments, at=sqlite, status=status)
    assert pagelink("update", at=sqlite) == "No update is under way.\n"
