"""An update that cannot work is refused by its reason, and nothing is stored."""

import asyncio
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway import ImageFile, LocalOperator, NotFound, UpdateRefused, UserError
from pagelink_gateway.model import Schema
from support.updating_node import release

NEW = SLOT_0, SLOT_1 = release()
OTHER_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
BAD_RELEASES = [
    ([SLOT_0, ImageFile("notes\n.bin", b"")], "not_an_image", r'"notes\\n.bin" is not a firmware'),
    ([SLOT_0, replace(SLOT_1, data=SLOT_1.data[:-1])], "truncated", '"slot1.bin" is truncated'),
    ([replace(SLOT_0, data=SLOT_0.data.replace(b"LAYO", b"layo")), SLOT_1], "altered", "slot0"),
    (release(key=None), "unsigned", "pagelink sign"),
    (release(board="a\0b"), "not_an_image", "lacks its board"),
    (release(storage=b"\1"), "not_an_image", "its storage"),
    ([], "missing_slot", "none"),
    ([SLOT_1], "missing_slot", "only one"),
    ([SLOT_1, SLOT_1], "missing_slot", "same slot"),
    ([*NEW, SLOT_0], "too_many_files", "not 3"),
    ([SLOT_0, ImageFile("big", bytes(1 + 2**20))], "too_large", "larger than 1 MB"),
    ([SLOT_0, release("2.1")[1]], "mismatched_images", "version"),
    ([SLOT_0, release(build_id=b"else")[1]], "mismatched_images", "differ in build"),
    ([SLOT_0, release(key=OTHER_KEY)[1]], "mismatched_images", "differ in signing key"),
    (release(board="nucleo-f4"), "other_board", '"nucleo-f4", and the node is "microbit"'),
    (release(key=OTHER_KEY), "other_signer", "another key"),
    (release("0.9.9"), "older", "0.9.9, and the node runs 1.0.0"),
    (release(storage=b"\1\2\x10LAYO"), "other_storage", "secrecy. Build it with --no-forward-s"),
    (release(storage=b"\1\1\x20LAYO"), "other_storage", "length. Build it with --key-bits 128"),
    (release(storage=b"\1\1\x10LAYS"), "other_storage", r"node in flash layout\."),
    (release(size=90_000), "too_large", "room for 90,000"),
]


def on_operator(location, calls):
    async def run():
        async with await LocalOperator.open(location) as operator:
            await calls(operator)

    asyncio.run(run())


async def assert_refused(operator, names, files, code, cause):
    with pytest.raises(UpdateRefused, match=cause) as refusal:
        await operator.start_update(names, files)
    assert refusal.value.code == code


def test_unfit_releases(site, location):
    site.connect("shed")

    async def calls(operator):
        for case in BAD_RELEASES:
            await assert_refused(operator, ["shed"], *case)
        with pytest.raises(UserError, match="schema"):
            await operator.start_update(["shed"], NEW, Schema(b"?", "Reading"))

    on_operator(location, calls)
    assert site.count("updates") == site.count("update_images") == 0


def test_unfit_nodes(site, location):
    site.add("uno", board="uno", version="2.0.0", has_slots=False)
    site.add("keyless", has_slots=False)
    site.add("old", reports=False)
    site.desk.add_key("yard", one_way=True)
    shed, busy = site.connect("shed", "busy")
    site.start(release("1.5"), [busy])

    async def calls(operator):
        for name, code, cause in [
            ("uno", "not_updatable", "cannot be updated this way: an AVR"),
            ("yard", "not_updatable", "one-way node cannot be updated this way"),
            ("old", "not_updatable", "sends no report"),
            ("keyless", "no_signing_key", "without a signing key"),
            ("busy", "busy", "already in update 1"),
        ]:
            await assert_refused(operator, ["shed", name], NEW, code, f'^"{name}": .*{cause}')
        names = [node.name for node in site.nodes]
        await assert_refused(operator, [*names, "yard"], release("0.1"), "busy", "In all, 6 nodes")
        for names in (["shed", "sh\0ed"], ["none"]):
            with pytest.raises(NotFound, match="no node"):
                await operator.start_update(names, NEW)
        for names in ([], ["shed"] * 10_001):
            with pytest.raises(UserError, match="1 to 10,000"):
                await operator.start_update(names, NEW)
        for update_id in (0, 2, 1 << 63):
            for call in (operator.show_update, operator.cancel_update):
                with pytest.raises(NotFound, match="no update"):
                    await call(update_id)
        twice = await operator.start_update(["shed", f"{shed.node_id:08x}"], NEW)
        assert (twice.id, len(twice.nodes)) == (2, 1)

    on_operator(location, calls)
    assert site.count("update_nodes") == 2
