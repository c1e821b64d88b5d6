"""Updating scripted nodes from the live page, in Chromium."""

import base64
import json
import math
import re

from playwright.sync_api import expect

from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_protocol.firmware_messages import UpdateStatus
from support.browser import sign_in
from support.live_updates import LiveUpdatingNode, lasting_ports, release_folder
from support.processes import TOKEN, pagelink

HTML = "<img src=x onerror=f()>"


def choose(page, folder, pattern="*"):
    page.get_by_label("files of a release").set_input_files(sorted(folder.glob(pattern)))


def press_on(page, target, key):
    """Reaches it with the Tab key alone."""
    for _ in range(30):
        if target.evaluate("target => target === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def test_an_update_by_keyboard_on_a_narrow_screen(sqlite, start_gateway, page, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports())
    (tmp_path / "new.proto").write_text('syntax = "proto3"; message Reading { uint32 wh = 1; }')
    descriptors = base64.b64encode(compile_schema(tmp_path / "new.proto").descriptors).decode()
    schema = {"descriptors": descriptors, "reading_type": "Reading", "command_type": None}
    folder = release_folder(tmp_path, schema=schema, size=4000, board=HTML)
    name = "Küche" + "_" * 50
    page.set_viewport_size({"width": 320, "height": 640})
    with (
        LiveUpdatingNode(sqlite, name, gateway, board=HTML) as node,
        LiveUpdatingNode(sqlite, "gate", gateway, board="uno", has_slots=False),
    ):
        node.pauses_at = 2000
        page.goto(gateway.url)
        sign_in(page, TOKEN)
        row = page.locator("#nodes tr", has_text=name)
        expect(row).to_contain_text(f"1.0.0 on {HTML}reset pin")
        expect(page.locator("#firmware")).to_contain_text(re.compile("on uno.*reset pin.*AVR"))
        expect(page.get_by_role("checkbox")).to_have_count(1)

        def start():
            choose(page, folder)
            press_on(page, page.get_by_role("checkbox"), "Space")
            press_on(page, page.get_by_role("button", name="Start the update"), "Enter")

        start()
        part = page.locator(".parts li").first
        expect(part).to_contain_text(re.compile(r"fetching, [1-9]\d%, about \d+ s left"))
        assert 0.1 < page.get_by_role("progressbar", name=name).evaluate("b => b.position") < 0.5
        assert page.locator("html, #updates").evaluate_all(
            "all => all.every(each => each.scrollWidth <= each.clientWidth)"
        )
        press_on(page, page.get_by_role("button", name="Cancel the update"), "Enter")
        expect(page.locator("#updates h3:focus")).to_have_text(f"2.0.0 for {HTML}: cancelled")

        page.reload()
        expect(part).to_contain_text("cancelled")
        start()
        expect(row).to_contain_text("to 2.0.0: waiting")
        gateway.kill()
        expect(page.locator("#problem")).to_contain_text("does not answer")
        node.pauses_at = math.inf
        gateway.start()
        expect(part).to_have_text(f"{name}done")
        expect(row).to_contain_text(f"2.0.0 on {HTML}firmware update")
    assert node.status == UpdateStatus.CONFIRMED
    assert "Sends Reading" in pagelink("node", "show", name, at=sqlite)
    assert page.locator("body img").count() == 0


def test_refusals_and_a_revert_are_named(sqlite, start_gateway, page, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports())
    good, unsigned = release_folder(tmp_path), release_folder(tmp_path, "3.0.0", key=None)
    damaged = release_folder(tmp_path, "4.0.0")
    (damaged / "release.json").write_text("{}")
    (good / "._slot0.bin").write_bytes(b"\0\5\x16\7")

    def start(folder, outcome, pattern="*"):
        choose(page, folder, pattern)
        page.click("text=Start the update")
        expect(page.locator("#update-result")).to_contain_text(outcome)

    with LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        shed.fate = UpdateStatus.HUNG
        page.goto(gateway.url)
        sign_in(page, TOKEN)
        start(good, "Tick the nodes")
        page.click("text=Tick all")
        start(good, "files of one release", "slot0.bin")
        start(damaged, "release.json is damaged")
        start(unsigned, "is unsigned")
        start(release_folder(tmp_path, "5.0.0", mtu=32), "--mtu 36 or more")
        assert json.loads(pagelink("update", "--json", at=sqlite)) == []
        page.fill("#filter", "another")
        expect(page.locator("#nodes tr")).to_have_count(0)
        expect(page.get_by_role("checkbox")).to_be_checked()
        start(good, "Started the update to 2.0.0", "*.bin")
        expect(page.locator(".parts li")).to_contain_text("reverted (hung)It reverted, because")
    expect(page.locator("#updates h3")).to_have_text("2.0.0 for microbit: halted")
    page.fill("#filter", "")
    expect(page.locator("#nodes .bad")).to_have_text("to 2.0.0: reverted (hung)")
