"""What the page shows while the gateway is away, hangs or cannot store, and how it recovers."""

import re
import signal
import sqlite3
import time
from contextlib import closing

from playwright.sync_api import expect

from support.browser import button, fleet_row, open_page, sign_in
from support.live_updates import lasting_ports
from support.nodes import LiveNode, add_node
from support.processes import TOKEN, eventually, pagelink
from support.proxy import Proxy

DAY_S = 86_400
RAW_ERROR = re.compile("fetch|Unexpected|JSON|TypeError|abort|undefined|Bad Gateway", re.I)


def expect_stale(page, problem):
    expect(page.get_by_role("alert").filter(has_text=problem)).to_contain_text("What you see is")
    expect(page.locator("#connection")).not_to_have_text("Live")
    expect(page.locator("#view")).to_have_css("filter", re.compile(r"grayscale\(1\)"))
    assert not RAW_ERROR.search(page.locator("body").inner_text())


def expect_live(page):
    expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#view")).to_have_css("filter", "none")
    expect(page.get_by_role("alert").filter(has_text=re.compile(r"\S"))).to_have_count(0)


def test_a_hang_is_shown_and_ages_hold_in_a_browser_whose_clock_is_a_day_off(
    sqlite, start_gateway, page
):
    gateway = start_gateway(sqlite, *lasting_ports())
    page.clock.install(time=time.time() + DAY_S)
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp")) as node:
        node.report({0: 215})
        open_page(page, gateway.url)
        row = fleet_row(page, "shed")
        expect(row.locator("time")).to_have_text(re.compile(r"^\d+ s ago$"))

        gateway.process.send_signal(signal.SIGSTOP)
        # The page gets 9 s by its own timers and no more, however slow this machine is.
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 9)
        expect_stale(page, "The gateway does not answer.")
        expect(row).to_contain_text("temperature 21.5 Cel")

        page.clock.resume()
        page.clock.set_system_time(time.time() - DAY_S)
        gateway.process.send_signal(signal.SIGCONT)
        node.report({0: 220})
        expect_live(page)
        expect(row).to_contain_text("temperature 22 Cel")
        expect(row.locator("time")).to_have_text(re.compile(r"^[1-9]\d* s ago$"))


def test_a_restart_and_a_failing_store(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    add_node(sqlite, "shed")
    open_page(page, gateway.url)
    expect(fleet_row(page, "shed")).to_be_visible()
    gateway.kill()
    expect_stale(page, "The gateway does not answer.")
    add_node(sqlite, "barn")
    gateway.start()
    expect(fleet_row(page, "barn")).to_be_visible()
    expect_live(page)

    with closing(sqlite3.connect(sqlite.data_dir / "pagelink.db", timeout=60)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        expect_stale(page, "The gateway cannot use its store.")
        expect(page.locator("#problem-cause")).not_to_be_empty()
    expect_live(page)


def test_behind_a_proxy_with_a_prefix(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    with Proxy(gateway.url) as proxy:
        page.goto(proxy.url)
        expect(page.get_by_label("Token")).to_be_focused()
        proxy.status = 502
        sign_in(page, TOKEN)
        expect(page.locator("#sign-in")).to_contain_text("a proxy in front of it reports error 502")
        proxy.status = None
        sign_in(page, TOKEN)
        expect_live(page)
        button(page, "Add a node").click()
        page.get_by_label("Name", exact=True).fill("shed")

        proxy.status = 502
        expect_stale(page, "reports error 502")
        button(page, "Add").click()
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("502.*may have done this"))
        proxy.status = 200
        expect_stale(page, "Something other than the gateway answers")
        proxy.status = None
        button(page, "Add").click()
        expect(page.locator("pre")).to_contain_text(f"--gateway {proxy.url.rstrip('/')}")
        button(page, "Close").click()
        expect_live(page)
        expect(fleet_row(page, "shed")).to_be_visible()

        # Chromium under Playwright never hides a tab, so this tells the page that it has.
        set_hidden = """(value) => {
            Object.defineProperty(document, "hidden", {value, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        }"""
        eventually(lambda: proxy.streams == 1)
        page.evaluate(set_hidden, True)
        eventually(lambda: proxy.streams == 0)
        pagelink("node", "add", "barn", at=sqlite)
        page.evaluate(set_hidden, False)
        expect(fleet_row(page, "barn")).to_be_visible()
    assert proxy.strays == []
