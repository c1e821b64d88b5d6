"""Stores of the formats after the first open for ever. Add a folder for a new one; change none."""

import gzip
import hashlib
import json
from contextlib import closing
from pathlib import Path

import pytest

from pagelink_gateway.store import tokens
from pagelink_gateway.store.migrating import MIGRATIONS
from support.desk import Desk
from support.processes import pagelink, status, stored

FOLDERS = sorted(Path(__file__).with_name("frozen-stores").iterdir())


def as_far_as(was, found):
    """Without the fields that the sample does not have, such as sentences that may be reworded."""
    return {
        name: as_far_as(was[name], value) if name in ("firmware", "update") and value else value
        for name, value in found.items()
        if name in was
    }


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_its_readings_counts_and_pruned_tags_are_kept(folder, location, tmp_path):
    wanted = json.loads((folder / "expected.json").read_text())
    digests = [hashlib.sha256(script.encode()).hexdigest() for script in MIGRATIONS]
    assert digests[: int(folder.name)] == wanted["migrations"]
    (tmp_path / "backup.db").write_bytes(gzip.decompress((folder / "store.db.gz").read_bytes()))
    pagelink("restore", tmp_path / "backup.db", at=location)
    for found, name in ((stored(location), "readings"), (status(location)["nodes"], "nodes")):
        for row, was in zip(found, wanted[name], strict=True):
            assert as_far_as(was, row) == was
    if "keys" in wanted:
        nodes = json.loads(pagelink("node", "list", "--json", at=location))
        for node, was in zip(nodes, wanted["keys"], strict=True):
            assert node.items() >= was.items()
    if "history" in wanted:
        history = pagelink("history", *wanted["history"]["asked"], "--json", at=location)
        assert json.loads(history)["series"] == wanted["history"]["series"]
    entries = json.loads(pagelink("audit", "--json", at=location))
    for was in wanted.get("audit", ()):
        assert any(entry.items() >= was.items() for entry in entries)
    desk = Desk(location)
    with closing(desk.db):
        with desk.db.reading():
            roles = {digest: caller.role for digest, caller in tokens.callers(desk.db).items()}
        for token, role in wanted.get("tokens", {}).items():
            assert roles.get(tokens.digest_of(token)) == role
        desk.deliver(bytes.fromhex(wanted["pruned_one_way_frame"]))
        desk.commit()
        assert desk.status.drops == {"duplicate": 1}


def test_the_present_format_has_a_sample():
    assert int(FOLDERS[-1].name) == len(MIGRATIONS)
