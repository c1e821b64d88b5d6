"""A node's view in Chromium: what it shows, and the commands that are sent from it."""

import re
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect

from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.store.opening import open_database
from pagelink_protocol.channels import Channel, Kind
from pagelink_protocol.messages import Content
from support.browser import HTML, NARROW, assert_fits_and_is_labelled
from support.live_updates import lasting_ports
from support.node_page import card, fact, figure, open_node
from support.nodes import CHANNELS, LiveNode, add_node
from support.processes import eventually, pagelink

SETTINGS = (
    *CHANNELS,
    Channel("target", "°C", exponent=-1, writable=True, minimum=50, maximum=300),
    Channel("mode", kind=Kind.CHOICE, writable=True, options=("off", "eco", "auto")),
)
COMMANDS = re.compile(r"/nodes/\w+/commands")


@pytest.fixture
def gateway(sqlite, start_gateway):
    return start_gateway(sqlite, *lasting_ports())


def control(page, name):
    return card(page, "Controls").get_by_role("group", name=name, exact=True)


def outcome(page, name):
    return control(page, name).locator("output")


def enter(page, name, text):
    field = control(page, name).get_by_label(name, exact=True)
    field.fill(text)
    field.press("Enter")


def listed(page):
    return card(page, "Commands").get_by_role("listitem")


def test_what_it_shows_stays_text_and_follows_a_rename_and_a_removal(sqlite, gateway, page):
    channels = [
        Channel(HTML, "<b>", exponent=-1),
        Channel("a+#/=é", kind=Kind.BOOLEAN, writable=True),
        Channel("__proto__", kind=Kind.TEXT, writable=True),
        Channel("m", kind=Kind.CHOICE, writable=True, options=("<b>x</b>", "y")),
    ]
    pagelink("node", "add", "Küche", "--forward-secret", at=sqlite)
    identity = parse_identity(pagelink("node", "export", "Küche", at=sqlite))
    page.set_viewport_size(NARROW)
    open_node(page, gateway, "cellar")
    expect(page.get_by_role("heading", level=1)).to_have_text("There is no node “cellar”")
    page.goto(f"{gateway.url}/#/nodes/Küche")
    expect(page.locator(".node-heading .badge")).to_have_text("never heard")
    expect(page).to_have_url(f"{gateway.url}/#/nodes/{identity.node_id:08x}")
    expect(card(page, "Not heard yet").locator("pre")).to_contain_text("pagelink flash Küche --")

    with LiveNode(identity, gateway.address("udp"), channels) as node:
        node.report({0: 215, 1: False, 2: "<script>f()</script>", 3: 0})
        node.report({9: 1})
        expect(card(page, "Last values")).to_contain_text("The last reading is undecoded")
        node.report({0: 230})
        expect(page.locator(".tiles dt")).to_have_text([each.name for each in channels])
        values = ["23 <b>", "off", "<script>f()</script>", "<b>x</b>"]
        expect(page.locator(".tile-value")).to_have_text(values)
        expect(page.locator(".node-heading .badge")).to_have_text("online")
        expect(card(page, "Not heard yet")).to_have_count(0)
        for term, text in {
            "Readings": "3",
            "Lost readings": "0",
            "Reboots": "0",
            "Dropped frames": "undecodable_payload 1",
            "Link quality": re.compile(r"^\d+%$"),
            "Cipher": "AES-128, 16-byte tag",
            "Forward secrecy": "on",
        }.items():
            expect(fact(page, term)).to_have_text(text)
        expect(figure(page, HTML).locator(".readout")).to_contain_text("21.5 to 23")
        expect(card(page, "History")).to_contain_text("Left out as undecoded: 1 reading.")
        enter(page, "__proto__", HTML)
        expect(listed(page)).to_contain_text([f"__proto__ = {HTML}done"])
    assert node.commands == [{2: HTML}]
    page.get_by_role("button", name="Rotate key").click()
    page.get_by_role("dialog").get_by_role("button", name="Rotate").click()
    expect(fact(page, "Rotation")).to_have_text("waiting for the node to fetch its new key")

    page.get_by_role("button", name="Add a note").press("Enter")
    page.keyboard.type(f"Behind {HTML}")
    pagelink("node", "rename", "Küche", "x" * 64, at=sqlite)
    expect(page.get_by_role("heading", level=1)).to_have_text("x" * 64)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Edit the note")).to_be_focused()
    page.reload()
    expect(page.locator(".node-note")).to_contain_text(f"Behind {HTML}")
    page.get_by_role("button", name="Dates…").click()
    assert_fits_and_is_labelled(page)
    page.get_by_role("button", name="Table").click()
    expect(card(page, "History").locator("tbody")).to_contain_text("<b>x</b>")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#view img, #view b, #view script").count() == 0

    pagelink("node", "remove", "x" * 64, at=sqlite)
    expect(page.get_by_role("heading", level=1)).to_contain_text("has been removed")
    expect(card(page, "Controls")).to_be_hidden()


def test_each_control_by_keyboard_and_who_sent_it(sqlite, gateway, page):
    tokens = {
        role: pagelink("token", "add", name, "--role", role, at=sqlite).strip()
        for name, role in (("night-shift", "operate"), ("wall", "read"))
    }
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp"), SETTINGS) as node:
        node.report({1: False, 2: 10, 4: 200, 5: 0})
        open_node(page, gateway, "shed", tokens["operate"])
        target = page.get_by_role("spinbutton", name="target")
        expect(target).to_have_value("20")
        assert [target.get_attribute(each) for each in ("min", "max", "step")] == ["5", "30", "0.1"]
        expect(control(page, "target")).to_contain_text("°C")

        page.get_by_role("switch", name="led").press("Space")
        expect(page.get_by_role("switch", name="led")).to_be_checked()
        for key in ("Tab", "Tab", "Tab", "h", "a"):
            page.keyboard.press(key)
        # A reading comes in the middle of a word.
        node.report({2: 11, 3: "other"})
        expect(page.get_by_role("spinbutton", name="level")).to_have_value("11")
        for key in ("y", "Enter", "Tab", "Tab", "ArrowUp"):
            page.keyboard.press(key)
        expect(outcome(page, "label")).to_have_text("label = hay: done")
        for key in ("Enter", "Tab", "Tab", "ArrowDown", "ArrowDown"):
            page.keyboard.press(key)
        expect(outcome(page, "target")).to_have_text("target = 20.1: done")
        for key in ("Tab", "Enter"):
            page.keyboard.press(key)
        expect(outcome(page, "mode")).to_have_text("mode = auto: done")

        page.get_by_text("More options").press("Enter")
        for form, text in (("values", '{"led": false, "level": "0x10"}'), ("raw", "01 ff")):
            page.get_by_label("Written as").select_option(form)
            page.get_by_role("textbox", name="Command").fill(text)
            page.locator("details").get_by_role("button", name="Send").press("Enter")
            expect(page.locator("details output")).to_contain_text("done")
        expect(page.get_by_role("switch", name="led")).not_to_be_checked()
    expected = [{1: True}, {3: "hay"}, {4: 201}, {5: 2}, {1: False, 2: 16}, b"\x01\xff"]
    assert node.commands == expected

    page.get_by_role("button", name="Sign out").click()
    open_node(page, gateway, "shed", tokens["read"])
    expect(listed(page)).to_contain_text(["by token:night-shift"] * len(expected))
    expect(listed(page).last).to_contain_text("led = on")
    expect(card(page, "Controls")).to_contain_text("needs the role operate")
    expect(page.get_by_role("button", name=re.compile("Send|note|Rename"))).to_have_count(0)


def test_the_controls_of_a_protobuf_node(sqlite, gateway, page, tmp_path):
    (tmp_path / "tank.proto").write_text("""syntax = "proto3";
        message Reading { sint32 target = 1; // pagelink: unit=°C exponent=-1
        }
        message Command { optional sint32 target = 1; // pagelink: min=5 max=30
          optional uint64 serial = 2; }""")
    identity = add_node(sqlite, "tank")
    pagelink("node", "schema", "tank", tmp_path / "tank.proto", at=sqlite)
    node = LiveNode(identity, gateway.address("udp"), ())
    node.node.queue(b"\x08\x64", time.monotonic(), Content.PROTOBUF)
    with node:
        open_node(page, gateway, "tank")
        expect(page.get_by_role("spinbutton", name="target")).to_have_value("5")
        expect(figure(page, "target")).not_to_contain_text("earlier firmware", use_inner_text=True)
        enter(page, "target", "6.1")
        expect(outcome(page, "target")).to_contain_text("done")
        page.get_by_text("More options").click()
        page.get_by_role("textbox", name="Command").fill(f'{{"serial": {2**64 - 1}}}')
        page.locator("details").get_by_role("button", name="Send").click()
        expect(page.locator("details output")).to_contain_text("done")
    assert node.commands == [b"\x08\x7a", b"\x10" + b"\xff" * 9 + b"\x01"]


def test_a_command_never_runs_on_another_node(sqlite, gateway, page):
    attic, shed = (
        LiveNode(add_node(sqlite, name), gateway.address("udp")) for name in ("attic", "shed")
    )
    with attic, shed:
        attic.report({2: 1})
        shed.report({2: 2})
        open_node(page, gateway, "attic")
        level = page.get_by_role("spinbutton", name="level")
        level.fill("77")
        page.goto(f"{gateway.url}/#/nodes/shed")
        expect(level).to_have_value("2")
        level.fill("40")
        # The other node takes this one's name while the request is on its way.
        held = []
        page.route(
            COMMANDS, lambda r: held.append(r) if r.request.method == "POST" else r.fallback()
        )
        level.press("Enter")
        expect(outcome(page, "level")).to_have_text("level = 40: sending")
        pagelink("node", "rename", "shed", "barn", at=sqlite)
        pagelink("node", "rename", "attic", "shed", at=sqlite)
        expect(page.get_by_role("heading", level=1)).to_have_text("barn")
        held[0].continue_()
        expect(outcome(page, "level")).to_have_text("level = 40: done")
        # An earlier release allowed a name that is another node's id, and in a path the name wins.
        with closing(open_database(sqlite)) as db, db.writing():
            db.run("UPDATE nodes SET name = ? WHERE name = 'shed'", f"{shed.node.node_id:08x}")
        page.reload()
        expect(page.locator("#view")).to_contain_text("Another node has this node's id")
        expect(level).to_be_hidden()
    assert (attic.commands, shed.commands) == ([], [{2: 40}])


def test_a_command_waits_across_a_reload_and_a_restart(sqlite, gateway, page):
    identity = add_node(sqlite, "shed")
    with LiveNode(identity, gateway.address("udp"), listens=False) as node:
        node.report({1: False})
    open_node(page, gateway, "shed")
    page.get_by_role("switch", name="led").click()
    expect(listed(page)).to_contain_text(["led = onwaiting"])
    page.reload()
    expect(outcome(page, "led")).to_have_text("led = on: waiting for the node")
    expect(page.get_by_role("button", name="Turn off")).to_be_visible()
    page.get_by_role("switch", name="led").click()
    enter(page, "level", "40")
    expect(listed(page)).to_contain_text(["level = 40waiting", "led = onwaiting"])
    expect(listed(page)).to_have_count(2)
    expect(listed(page).first).to_contain_text(re.compile(r"until .* \d\d:\d\d:\d\d to collect"))

    gateway.stop()
    expect(page.locator("#problem")).to_contain_text("does not answer")
    expect(outcome(page, "level")).to_have_text("level = 40: waiting for the node")
    expect(listed(page).locator(".badge")).to_have_text(["waiting"] * 2)
    expect(page.get_by_role("switch", name="led")).not_to_be_checked()
    gateway.start()
    with LiveNode(identity, gateway.address("udp"), counter=1000) as node:
        expect(outcome(page, "level")).to_have_text("level = 40: done")
        expect(listed(page).locator(".badge")).to_have_text(["done"] * 2)
    assert node.commands == [{1: True}, {2: 40}]
    expect(outcome(page, "led")).to_have_text("led = on: done")
    expect(page.get_by_role("switch", name="led")).to_be_checked()


def test_a_command_whose_answer_is_lost_runs_once(sqlite, gateway, page):
    # As on plain HTTP to another computer.
    page.add_init_script("delete Crypto.prototype.randomUUID")
    posts, is_losing = [], True

    def lose_the_answer(route):
        """The list is held back too, or it would settle the doubt before any further try."""
        if route.request.method == "GET":
            route.fulfill(json=[])
        elif is_losing:
            route.fetch()
            route.abort()
        else:
            route.continue_()

    page.on("request", lambda r: r.method == "POST" and posts.append(r.post_data_json))
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp")) as node:
        node.report({2: 0})
        open_node(page, gateway, "shed")
        page.route(COMMANDS, lose_the_answer)
        enter(page, "level", "40")
        expect(outcome(page, "level")).to_contain_text("it is not known whether the gateway has")
        enter(page, "level", "41")
        eventually(lambda: page.wait_for_timeout(50) or (len(posts) > 1 and node.commands))
        # Leaving ends the tries, and the doubt is still there on coming back.
        page.get_by_role("link", name="All nodes").click()
        expect(card(page, "Controls")).to_have_count(0)
        page.go_back()
        expect(outcome(page, "level")).to_contain_text("If you try again, it will not run twice")
        is_losing = False
        page.get_by_role("button", name="Try again").click()
        expect(outcome(page, "level")).to_have_text("level = 40: done")
        page.unroute_all(behavior="ignoreErrors")
        enter(page, "level", "42")
        expect(listed(page).locator(".badge")).to_have_text(["done"] * 2)
    assert node.commands == [{2: 40}, {2: 42}]
    assert len({post["token"] for post in posts[:-1]}) == 1


def test_a_refusal_is_its_own_and_a_double_click_sends_once(sqlite, gateway, page):
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp")) as node:
        node.report({1: False, 2: 0})
        open_node(page, gateway, "shed")
        page.get_by_role("spinbutton", name="level").fill("40")
        page.get_by_role("button", name="Send level").dblclick()
        expect(outcome(page, "level")).to_have_text("level = 40: done")
        enter(page, "level", "140")
        refusal = 'Not sent. "level" takes 0 to 100, not 140.'
        expect(outcome(page, "level")).to_have_text(refusal)

        # The second click comes only after the node has obeyed the first.
        switch = page.get_by_role("switch", name="led")
        switch.click()
        expect(switch).to_be_checked()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        enter(page, "label", "last")
        expect(outcome(page, "label")).to_have_text("label = last: done")
        expect(outcome(page, "level")).to_have_text(refusal)
        enter(page, "level", "")
        expect(outcome(page, "level")).to_have_text("Not sent. “level” takes a number.")
    assert node.commands == [{2: 40}, {1: True}, {3: "last"}]
