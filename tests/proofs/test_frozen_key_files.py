"""A key file, and what was encrypted under it, open for ever. Add a folder for a new format."""

import hashlib
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from pagelink_gateway.store.intake import Intake
from pagelink_gateway.store.opening import open_database
from support.processes import pagelink

FOLDER = Path(__file__).with_name("frozen-key-files") / "1"
FILE = FOLDER / "key-file.txt"
SAMPLE = json.loads((FOLDER / "expected.json").read_text())


def test_the_sample_opens_its_keys_and_its_reset_token(location):
    location, token = replace(location, key_file=FILE), SAMPLE["reset_token"]
    for key in SAMPLE["keys"]:
        pagelink("node", "add", f"node-{key['node']}", "--id", key["node"], at=location)
    with closing(open_database(location)) as db:
        with db.writing() as books:
            assert books.key_file_id == SAMPLE["id"]
            for key in SAMPLE["keys"]:
                row = bytes.fromhex(key["stored"]), int(key["node"], 16)
                db.run("UPDATE keys SET secret = ? WHERE node_id = ?", *row)
            row = int(token["node"], 16), "", bytes.fromhex(token["stored"]), "desk", "null"
            db.insert("reset_tokens (node_id, gateway_id, token, link, address)", [row])
        assert [lost.token.hex() for lost in Intake(db).lost_sessions()] == [token["token"]]
    for key in SAMPLE["keys"]:
        exported = json.loads(pagelink("node", "export", key["node"], "--json", at=location))
        assert exported["key"] == key["key"]


def test_the_sample_is_as_the_manual_describes_it():
    def derive(purpose, length):
        info = b"pagelink key file 1 " + purpose
        return HKDF(SHA256(), length, None, info).derive(bytes.fromhex(secret))

    name, file_id, secret = FILE.read_text().strip().split(":")
    assert (name, file_id) == ("pagelink-key-file-1", derive(b"id", 8).hex())
    for sample in SAMPLE["keys"]:
        node, key = bytes.fromhex(sample["node"]), bytes.fromhex(sample["key"])
        header = b"\1" + hashlib.sha256(b"pagelink key fingerprint" + key).digest()[:16]
        encrypted = AESSIV(derive(b"AES-SIV", 64)).encrypt(key, [node, header])
        assert (header + encrypted).hex() == sample["stored"]
