"""Updating scripted nodes from the live page, in Chromium."""

import asyncio
import base64
import json
import math
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from playwright.sync_api import expect

from pagelink_gateway.cli import update_advice
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_protocol.firmware_messages import UpdateStatus
from pagelink_protocol.frames import DOWN, parse_header
from pagelink_tools.bench.gateway.measure import enrol
from support.browser import (
    HTML,
    NARROW,
    assert_fits_and_is_labelled,
    button,
    fleet_row,
    open_page,
    press_on,
)
from support.live_updates import LiveUpdatingNode, lasting_ports, release_folder
from support.node_page import fact
from support.processes import eventually, pagelink
from support.updating_node import UpdatingNode


def choose(page, folder, pattern="*"):
    page.get_by_label("files of a release").set_input_files(sorted(folder.glob(pattern)))


def go_to(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def add_updatable_nodes(location, gateway, count):
    """Each stays only until it has reported its firmware."""
    with ThreadPoolExecutor(1) as away_from_playwrights_loop:
        identities = away_from_playwrights_loop.submit(asyncio.run, enrol(location, count, "meter"))
    nodes = {each.node_id: UpdatingNode(each) for each in identities.result()}
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.connect(gateway.address("udp"))
        link.settimeout(0.02)

        def all_have_reported():
            for frame in filter(None, (node.poll(time.monotonic()) for node in waiting[:100])):
                link.send(frame)
            with suppress(TimeoutError):
                while frame := link.recv(512):
                    nodes[parse_header(frame, DOWN)[1]].receive(frame, time.monotonic())
            waiting[:] = [n for n in waiting if not n.has_reported]
            return not waiting

        waiting = list(nodes.values())
        eventually(all_have_reported)


def test_an_update_by_keyboard_on_a_narrow_screen(sqlite, start_gateway, page, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports())
    (tmp_path / "new.proto").write_text('syntax = "proto3"; message Reading { uint32 wh = 1; }')
    descriptors = base64.b64encode(compile_schema(tmp_path / "new.proto").descriptors).decode()
    schema = {"descriptors": descriptors, "reading_type": "Reading", "command_type": None}
    folder = release_folder(tmp_path, schema=schema, size=4000, board=HTML)
    name = "Küche" + "_" * 50
    page.set_viewport_size(NARROW)
    with (
        LiveUpdatingNode(sqlite, name, gateway, board=HTML) as node,
        LiveUpdatingNode(sqlite, "gate", gateway, board="uno", has_slots=False),
    ):
        node.pauses_at = 2000
        open_page(page, gateway.url)
        row, box = fleet_row(page, name), page.get_by_role("checkbox", name=name)
        expect(row).to_contain_text(f"1.0.0 on {HTML}Last reset: reset pin")
        press_on(page, button(page, f"Manage {name}"))
        press_on(page, button(page, "Update firmware"))
        expect(box).to_be_checked()
        choose(page, folder)
        press_on(page, button(page, "Start the update"))
        part = page.locator(".parts li").first
        expect(part).to_contain_text(re.compile(r"fetching, [1-9]\d%, about \d+ s left"))
        assert 0.1 < page.get_by_role("progressbar", name=name).evaluate("b => b.position") < 0.5
        assert_fits_and_is_labelled(page)
        press_on(page, page.get_by_role("button", name="Stop the update"))
        press_on(page, button(page, "Stop it"))
        expect(page.locator("#updates h2:focus")).to_have_text(f"2.0.0 for {HTML} cancelled")

        go_to(page, "Updates")
        page.reload()
        expect(part).to_contain_text("cancelled")
        expect(page.get_by_role("checkbox", name="gate 1.0.0 on uno, needs a")).to_be_disabled()
        choose(page, folder)
        press_on(page, box, "Space")
        press_on(page, button(page, "Start the update"))
        expect(part).to_contain_text("waiting")
        gateway.kill()
        expect(page.locator("#problem")).to_contain_text("does not answer")
        node.pauses_at = math.inf
        gateway.start()
        expect(part).to_have_text(f"{name}done")
        assert page.locator("main img").count() == 0
        go_to(page, "Nodes")
        expect(row).to_contain_text(f"2.0.0 on {HTML}Last reset: firmware update")
    assert node.status == UpdateStatus.CONFIRMED
    assert "Sends Reading" in pagelink("node", "show", name, at=sqlite)


def test_refusals_and_a_revert_are_named_with_advice(sqlite, start_gateway, page, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports())
    good, unsigned = release_folder(tmp_path), release_folder(tmp_path, "3.0.0", key=None)
    damaged, later = release_folder(tmp_path, "4.0.0"), release_folder(tmp_path, "4.1.0")
    (damaged / "release.json").write_text("{}")
    (later / "release.json").write_text('{"format": 2, "schema": null}', encoding="utf-16")
    (good / "._slot0.bin").write_bytes(b"\0\5\x16\7")

    def start(folder, outcome, pattern="*"):
        choose(page, folder, pattern)
        button(page, "Start the update").click()
        expect(page.locator("#update-result")).to_contain_text(outcome)

    with (
        LiveUpdatingNode(sqlite, "shed", gateway) as shed,
        LiveUpdatingNode(sqlite, "gate", gateway, board="nucleo-f4"),
    ):
        shed.fate = UpdateStatus.HUNG
        open_page(page, f"{gateway.url}/#/updates")
        start(good, "Tick the nodes")
        button(page, "Tick all that match").click()
        expect(page.get_by_text("2 nodes ticked: gate, shed.")).to_be_visible()
        start(good, "files of one release", "slot0.bin")
        start(damaged, "release.json is damaged")
        start(later, "release.json has format 2, which needs a newer pagelink.")
        start(unsigned, "is unsigned")
        start(good, "Make a release for the node's board")
        button(page, "Untick the 1 node that cannot take it").click()
        start(release_folder(tmp_path, "5.0.0", mtu=32), "--mtu 36 or more")
        assert json.loads(pagelink("update", "--json", at=sqlite)) == []
        page.get_by_role("searchbox").fill("another")
        expect(page.get_by_role("checkbox")).to_have_count(0)
        expect(page.get_by_text("1 node ticked: shed.")).to_be_visible()
        start(good, "Started the update to 2.0.0", "*.bin")
        expect(page.locator(".parts li")).to_contain_text("reverted (hung)It reverted, because")
    expect(page.locator("#updates h2")).to_have_text("2.0.0 for microbit halted")
    expect(page.locator("#updates .advice")).to_contain_text("Mend the program")
    pagelink("node", "add", "barn", at=sqlite)
    pagelink("update", "barn", "--release", good, "--no-wait", at=sqlite)
    expect(page.locator(".parts li").first).to_have_text("barnwaitingIt has never been heard.")
    go_to(page, "Nodes")
    expect(page.locator("#fleet tbody tr").first).to_contain_text(
        re.compile(r"shed.*update failed.*to 2.0.0: reverted \(hung\)")
    )
    page.get_by_role("link", name="shed", exact=True).click()
    expect(page.locator(".node-heading")).to_contain_text("Needs attention: update failed")
    expect(fact(page, "Runs")).to_have_text("1.0.0 on microbit")
    assert (
        page.evaluate(
            "async (codes) => { const {adviceOn} = await import('./updates/advice.js');"
            " return codes.filter((code) => !adviceOn([code]).length); }",
            list(update_advice._ADVICE),
        )
        == []
    ), "the command has advice on these codes, and the page has none"


def test_all_nodes_that_match_can_be_chosen(sqlite, start_gateway, page, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports())
    add_updatable_nodes(sqlite, gateway, 520)
    with LiveUpdatingNode(sqlite, "gate", gateway):
        open_page(page, gateway.url)
    page.get_by_role("searchbox").fill("METER")
    expect(page.get_by_text("520 nodes found.")).to_be_visible()
    page.get_by_role("link", name="Update firmware").click()
    button(page, "Tick all that match").click()
    expect(page.get_by_text(re.compile("520 nodes ticked: meter-0, .* 515 more"))).to_be_visible()
    choose(page, release_folder(tmp_path))
    button(page, "Start the update").click()
    expect(page.locator("#updates")).to_contain_text("200 of 520 shown")
    (update,) = json.loads(pagelink("update", "--json", at=sqlite))
    assert sum(update["states"].values()) == 520
