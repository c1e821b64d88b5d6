"""The page's list of nodes, what an admin does there, and its view of the gateway."""

import json
import re
import shlex
import socket
import time
import unicodedata

from playwright.sync_api import expect

from pagelink_gateway.formats.keys import parse_identity
from pagelink_protocol.channels import Channel, Kind
from support.browser import (
    HTML,
    NARROW,
    assert_fits_and_is_labelled,
    button,
    fleet_row,
    open_page,
    press_on,
)
from support.live_updates import lasting_ports
from support.nodes import LiveNode, add_node
from support.processes import eventually, free_port, pagelink


def names(page):
    return page.locator("#fleet tbody th a")


def shown(location, name):
    return json.loads(pagelink("node", "show", name, "--json", at=location))


def test_ten_thousand_nodes(sqlite, start_gateway, page, tmp_path):
    listed = "".join(f"meter-{number},\n" for number in range(1, 9_999))
    (tmp_path / "nodes.csv").write_text(f"name,notes\n{listed}Küche,by the stove\n")
    pagelink("node", "import", tmp_path / "nodes.csv", at=sqlite)
    gateway = start_gateway(sqlite, *lasting_ports())
    with LiveNode(add_node(sqlite, "attic"), gateway.address("udp")) as node:
        node.report({0: 215})
    open_page(page, gateway.url)
    search, pages = page.get_by_role("searchbox"), page.get_by_role("navigation", name="Pages")
    expect(page.locator(".figures dd")).to_have_text(["10,000", "9,999", "1", "0", "9,999"])
    expect(names(page)).to_have_text(["Küche", *(f"meter-{n}" for n in range(1, 50))])
    expect(fleet_row(page, "Küche")).to_contain_text(re.compile("by the stove.*never heard"))

    page.get_by_label("Page number").fill("999")
    page.keyboard.press("Enter")
    expect(pages).to_contain_text("9,951 to 10,000 of 10,000")
    expect(names(page).last).to_have_text("attic")  # the only one that needs no attention
    button(page, "Name").click()
    expect(names(page).first).to_have_text("attic")
    button(page, "Name").click()
    button(page, "Next").click()
    expect(names(page).first).to_have_text("meter-9948")
    assert page.url.endswith("#/?sort=name&descending=true&page=2")

    names(page).first.click()
    expect(page.get_by_role("heading", name="meter-9948")).to_be_visible()
    page.get_by_role("link", name="All nodes").click()
    expect(page).to_have_url(f"{gateway.url}/#/?sort=name&descending=true&page=2")
    page.reload()
    expect(names(page).first).to_have_text("meter-9948")
    expect(page.locator("th[aria-sort=descending]")).to_have_text("Name")

    for typed in (unicodedata.normalize("NFD", "  KÜCHE "), "attic", "STOVE"):
        search.fill(typed)
        expect(names(page)).to_have_text(["attic" if typed == "attic" else "Küche"])
    search.fill(HTML)
    expect(page.get_by_text(f"No node matches “{HTML}”.")).to_be_visible()
    page.goto(f"{gateway.url}/#/?search=meter-99&sort=%&page=70")
    expect(pages).to_contain_text("101 to 110 of 110")


def test_a_refresh_disturbs_nothing_and_a_late_reply_is_dropped(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    asked = []
    page.on("request", lambda request: "/fleet" in request.url and asked.append(request))
    with (
        LiveNode(add_node(sqlite, "barn"), gateway.address("udp")) as barn,
        LiveNode(add_node(sqlite, "shed"), gateway.address("udp")) as shed,
    ):
        barn.report({0: 1})
        shed.report({0: 1})
        pagelink("node", "note", "barn", "behind the door", at=sqlite)
        open_page(page, f"{gateway.url}/#/?sort=last_heard&descending=true")
        expect(names(page)).to_have_text(["shed", "barn"])

        names(page).last.focus()
        barn.report({0: 2})
        expect(names(page)).to_have_text(["barn", "shed"])
        expect(names(page).first).to_be_focused()
        shed.report({0: 2})
        expect(names(page)).to_have_text(["shed", "barn"])
        page.get_by_text("behind the door").click(click_count=3)
        barn.report({0: 3})
        expect(names(page)).to_have_text(["barn", "shed"])
        assert page.evaluate("getSelection().toString()").strip() == "behind the door"

        page.get_by_role("searchbox").fill("door")
        expect(names(page)).to_have_text(["barn"])
        names(page).focus()
        pagelink("node", "note", "barn", "matches no more", at=sqlite)
        expect(fleet_row(page, "barn")).to_contain_text("matches no more")
        expect(names(page)).to_be_focused()

        page.get_by_role("searchbox").fill("she")
        expect(names(page)).to_have_text(["shed"])
        started, before = time.monotonic(), len(asked)
        for value in range(20):
            shed.report({2: value})
            page.wait_for_timeout(100)
        expect(fleet_row(page, "shed")).to_contain_text("level 19 %")
        assert len(asked) - before <= time.monotonic() - started + 2
        page.keyboard.type("d")
        expect(page.get_by_role("searchbox")).to_have_value("shed")

    held = []
    page.route(re.compile("fleet.*search=barn"), lambda route: held.append(route))
    page.get_by_role("searchbox").fill("barn")
    eventually(lambda: page.evaluate("0") or held)
    page.get_by_role("searchbox").fill("")
    expect(names(page)).to_have_count(2)
    page.route(re.compile("fleet"), lambda _: None)  # so that no later reply mends the list
    held[0].fulfill(response=held[0].fetch())
    page.wait_for_timeout(300)
    assert names(page).count() == 2


def test_text_stays_text_and_fits_a_narrow_screen(sqlite, start_gateway, page, tmp_path):
    missing, nobody = tmp_path / "ttyUSB9", f"mqtt://127.0.0.1:{free_port()}"
    gateway = start_gateway(sqlite, *lasting_ports(), "--link", missing, "--mqtt", nobody)
    name = "Küche" + "_" * 59
    channels = [
        Channel(HTML, "<b>", exponent=-1),
        Channel("a+#/=é", kind=Kind.BOOLEAN),
        Channel("__proto__", kind=Kind.TEXT),
    ]
    with LiveNode(add_node(sqlite, name), gateway.address("udp"), channels) as node:
        pagelink("node", "note", name, HTML + "w" * 200, at=sqlite)
        for _ in range(101):
            node.queue({0: 1})
        node.report({9: 1})
        node.report({0: 215, 1: False, 2: "<script>f()</script>"})
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        stranger.sendto(b"noise", gateway.address("udp"))
    open_page(page, gateway.url)
    row = fleet_row(page, name)
    values = [f"{HTML} 21.5 <b>", "a+#/=é off", "__proto__ <script>f()</script>"]
    expect(row.locator(".values li")).to_have_text(values)
    expect(row).to_contain_text(re.compile(r"\d+% of frames.*undecodable_payload 1"))
    expect(row.locator("th")).to_contain_text(HTML)
    expect(page.locator("main")).to_contain_text(f"The link serial://{missing} is down.")
    expect(page.locator("main")).to_contain_text("103 readings wait for")
    assert page.locator("main img, main b, main script").count() == 0
    for width in (1100, 800, 320):
        page.set_viewport_size({"width": width, "height": 640})
        assert_fits_and_is_labelled(page)

    page.get_by_role("link", name="See the gateway").first.click()
    region = lambda title: page.get_by_role("region", name=title)  # noqa: E731
    expect(region("Links").locator("tr", has_text=str(missing))).to_contain_text("down")
    expect(region("Links").locator("tr", has_text="udp://")).to_contain_text("up")
    expect(region("belong to no node")).to_contain_text(re.compile(r"udp://.*\d+ s ago"))
    expect(region("MQTT")).to_contain_text("103")
    expect(region("Store")).to_contain_text(re.compile(r"Size[\d.]+ [kM]BReadings\d+Growth\w"))
    assert_fits_and_is_labelled(page)


def test_an_admin_looks_after_a_node_by_keyboard_on_a_narrow_screen(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    page.set_viewport_size(NARROW)
    open_page(page, gateway.url)
    dialog = page.get_by_role("dialog")
    expect(page.locator("main")).to_contain_text("There are no nodes yet.")

    def manage(name, action, title):
        press_on(page, button(page, f"Manage {name}"))
        press_on(page, button(dialog, action))
        expect(dialog).to_have_accessible_name(title)
        assert_fits_and_is_labelled(page)

    press_on(page, button(page, "Add a node"))
    page.keyboard.type("old shed/")
    page.keyboard.press("Tab")
    page.keyboard.type("by the gate")
    press_on(page, dialog.get_by_role("checkbox"), "Space")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text('holds "/"')
    press_on(page, dialog.get_by_label("Name", exact=True), "End")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    press_on(page, button(page.get_by_role("dialog", name="Added old shed"), "Close"))
    expect(fleet_row(page, "old shed")).to_contain_text("by the gate")
    assert shown(sqlite, "old shed")["forward_secret"]

    press_on(page, button(page, "Add a node"))
    page.keyboard.type("old barn\n")
    command = shlex.split(dialog.locator("pre").inner_text())
    assert command == ["pagelink", "flash", "old barn", "--board", "uno", "--gateway", gateway.url]
    assert_fits_and_is_labelled(page)
    page.keyboard.press("Escape")
    expect(button(page, "Add a node")).to_be_focused()
    manage("old barn", "Rotate key", "Rotate the key of old barn")
    expect(dialog).to_contain_text("Only a forward-secret key can be rotated")
    page.keyboard.press("Escape")

    manage("old shed", "Rename", "Rename old shed")
    page.keyboard.type("old barn\n")
    expect(dialog.get_by_role("alert")).to_contain_text("already")
    page.keyboard.press("Control+a")
    page.keyboard.type("Old  Barn")
    expect(dialog.get_by_role("status")).to_contain_text("“old barn” only by case or spaces")
    page.keyboard.press("Enter")
    expect(names(page)).to_contain_text(["Old Barn"])
    assert "Old  Barn" in names(page).all_inner_texts()
    manage("Old Barn", "Rename", "Rename Old Barn")
    page.keyboard.type("shed\n")
    expect(page.locator("#toasts")).to_have_text("Renamed Old Barn to shed.")
    expect(button(page, "Manage shed")).to_be_focused()

    identity = parse_identity(pagelink("node", "export", "shed", at=sqlite))
    with LiveNode(identity, gateway.address("udp")) as node:
        node.report({0: 1})
    manage("shed", "Rotate key", "Rotate the key of shed?")
    press_on(page, button(dialog, "Rotate"))
    expect(page.locator("#toasts")).to_contain_text("is to fetch the new key")
    assert shown(sqlite, "shed")["keys"][-1]["fingerprint"] in page.inner_text("#toasts")

    manage("shed", "Remove", "Remove shed?")
    page.keyboard.press("Enter")  # The focus starts on Cancel.
    expect(dialog).to_have_count(0)
    manage("shed", "Remove", "Remove shed?")
    # The name passes to another node while the question stands.
    pagelink("node", "rename", "shed", "hut", at=sqlite)
    pagelink("node", "rename", "old barn", "shed", at=sqlite)
    kept = shown(sqlite, "shed")["node_id"]
    press_on(page, button(dialog, "Remove"))
    expect(names(page)).to_have_text(["shed"])
    expect(page.locator("#view:focus-within")).to_be_visible()
    assert shown(sqlite, "shed")["node_id"] == kept

    press_on(page, names(page))
    press_on(page, button(page, "Remove"))
    press_on(page, button(dialog, "Remove"))
    expect(page.locator("main")).to_contain_text("There are no nodes yet.")
