"""A node's history in Chromium. What a plot shows is read from the pixels of its canvas."""

import csv
import re
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from pagelink_protocol.channels import Channel
from pagelink_tools.bench.history import stores
from support import kinds
from support.browser import NARROW, assert_fits_and_is_labelled
from support.live_updates import lasting_ports
from support.node_page import (
    card,
    deliver_past,
    fact,
    figure,
    ink,
    open_node,
    spot,
)
from support.nodes import LiveNode, add_node
from support.processes import TOKEN

BATTERY = [Channel("battery", "V", exponent=-1)]


@pytest.fixture
def gateway(sqlite, start_gateway):
    return start_gateway(sqlite, *lasting_ports())


def readout(page, name):
    return figure(page, name).locator(".readout")


def press(page, name):
    card(page, "History").get_by_role("button", name=name, exact=True).click()


def settle(page):
    expect(card(page, "History")).to_have_attribute("aria-busy", "false")


def seconds_shown(page):
    """By the URL, which must name a range that stands still."""
    settle(page)
    query = parse_qs(urlsplit(page.url).fragment.partition("?")[2])
    since, until = (datetime.fromisoformat(query[end][0]) for end in ("since", "until"))
    return (until - since).total_seconds()


def saved(page, label):
    with page.expect_download() as saving:
        press(page, label)
    return list(csv.DictReader(saving.value.path().read_text("utf-8-sig").splitlines()))


def test_an_outage_is_a_gap_and_a_lone_reading_is_seen(sqlite, gateway, page):
    identity = add_node(sqlite, "shed")
    boots = (12, range(3300, 2400, -2)), (21, [1500]), (30, range(600, 0, -2))
    for boot, (decivolts, ages) in enumerate(boots):
        node = LiveNode(
            identity, gateway.address("udp"), BATTERY, counter=1000 * boot, batch_size=16
        )
        deliver_past(node, [(age, {0: decivolts}) for age in ages])
    open_node(page, gateway, "shed")
    expect(page.get_by_role("button", name="1 h")).to_have_attribute("aria-pressed", "true")
    expect(readout(page, "battery")).to_contain_text("1.2 to 3, 751 readings")
    battery = figure(page, "battery")

    def levels_drawn():
        line, band = ink(battery)
        assert not [y for _, y in line + band if 0.13 < y < 0.45 or 0.55 < y < 0.87], "a ramp"
        return [sorted(x for x, y in line if low < y < low + 0.2) for low in (0, 0.4, 0.8)]

    before, lone, after = levels_drawn()
    assert before[-1] - before[0] == pytest.approx(900 / 3600, abs=0.02)
    assert lone[0] - before[-1] == pytest.approx(900 / 3600, abs=0.02)
    assert lone[-1] - lone[0] < 0.02
    assert after[0] - lone[-1] == pytest.approx(900 / 3600, abs=0.02)
    for share, said in ((before[0] + 0.1, "1.2 V"), (lone[0], "2.1 V"), (0.7, "No value")):
        page.mouse.move(*spot(battery, share))
        expect(readout(page, "battery").locator("strong")).to_have_text(said)

    press(page, "24 h")
    settle(page)
    expect(card(page, "History")).to_contain_text("Each point sums up")
    assert all(levels_drawn())


def test_zooming_fetches_finer_data_and_pushes_leave_it_alone(sqlite, gateway, page):
    identity = add_node(sqlite, "shed")
    sawtooth = [(age, {0: 10 + age // 4 % 2 * 20}) for age in range(3000, 0, -4)]
    deliver_past(LiveNode(identity, gateway.address("udp"), BATTERY, batch_size=16), sawtooth)
    open_node(page, gateway, "shed?since=6h")
    battery, history = figure(page, "battery"), card(page, "History")
    expect(readout(page, "battery")).to_contain_text("mean 2 V (1 to 3, 750 readings)")
    line, band = ink(battery)
    assert {0.3 < y < 0.7 for x, y in line if 0.9 < x < 0.97} == {True}
    assert min(y for _, y in band) < 0.12 < 0.88 < max(y for _, y in band)

    with LiveNode(identity, gateway.address("udp"), BATTERY, counter=10_000) as node:
        node.report({0: 35})
        expect(readout(page, "battery")).to_contain_text("1 to 3.5")
        page.mouse.move(*spot(battery, 0.92))
        page.mouse.down()
        page.mouse.move(*spot(battery, 0.94))
        node.report({0: 36})
        expect(page.locator(".tile-value")).to_have_text("3.6 V")
        page.mouse.up()
        assert seconds_shown(page) == pytest.approx(0.02 * 6 * 3600, rel=0.15)
        expect(history).to_contain_text("Each point is one reading")
        zoomed, drawn = page.url, ink(battery)
        node.report({0: 37})
        expect(page.locator(".tile-value")).to_have_text("3.7 V")
        assert (page.url, ink(battery)) == (zoomed, drawn)

    plot, length = battery.get_by_role("application"), seconds_shown(page)
    page.mouse.move(0, 0)
    said = set()
    for key in ("Home", "ArrowRight"):
        plot.press(key)
        said.add(history.get_by_role("status").first.text_content()[:4])
    assert said == {"1 V ", "3 V "}
    plot.press("+")
    assert seconds_shown(page) == pytest.approx(length / 2, abs=0.01)
    plot.press("Backspace")
    expect(page).to_have_url(zoomed)
    press(page, "Back")
    expect(page).to_have_url(re.compile(r"\?range=6h$"))
    expect(readout(page, "battery")).to_contain_text("1 to 3.7")

    page.goto("about:blank")
    page.goto(zoomed)
    expect(history).to_contain_text("Each point is one reading")
    count = int(re.findall(r"(\d+) readings", readout(page, "battery").inner_text())[0])
    assert count == pytest.approx(length / 4, abs=4)
    assert len(saved(page, "Readings as CSV")) == count
    assert {row["mean"] for row in saved(page, "Summaries as CSV")} == {"1", "3"}
    press(page, "Table")
    expect(history).to_contain_text(f"Rows 1 to 25 of {count}")
    press(page, "Older")
    expect(history).to_contain_text("Rows 26 to 50")
    assert {cell.strip() for cell in history.locator("td").all_inner_texts()} == {"1 V", "3 V"}


def test_many_channels_by_touch_on_a_narrow_screen(sqlite, gateway, page):
    channels = [Channel(f"Sonde {number}", "mV") for number in range(32)]
    node = LiveNode(add_node(sqlite, "rack"), gateway.address("udp"), channels)
    deliver_past(node, [(age, dict.fromkeys(range(32), age)) for age in range(2880, 0, -240)])
    page.set_viewport_size(NARROW)
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    open_node(page, gateway, "rack?range=1h")
    expect(page.locator("figure")).to_have_count(32)
    assert ink(figure(page, "Sonde 0"))[0]
    assert page.locator("canvas").count() < 10
    assert_fits_and_is_labelled(page)
    page.get_by_role("searchbox", name="Filter channels").fill(" sonde 31")
    expect(page.locator("figure")).to_have_count(1)
    line, _ = ink(last := figure(page, "Sonde 31"))

    def touch(*steps):
        for index, shares in enumerate((*steps, ())):
            kind = "touchMove" if index and shares else "touchStart" if shares else "touchEnd"
            points = [dict(zip("xy", spot(last, share), strict=True)) for share in shares]
            browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch([0.6], [0.4], [0.01 + min(x for x, _ in line)])
    expect(readout(page, "Sonde 31").locator("strong")).to_have_text("2880 mV")
    touch([0.4, 0.6], [0.3, 0.7], [0.1, 0.9])
    expect(page).to_have_url(re.compile("since="))
    assert seconds_shown(page) == pytest.approx(3600 / 4, rel=0.1)


def test_each_kind_of_channel_and_those_of_earlier_firmware(sqlite, gateway, page):
    identity = add_node(sqlite, "shed")
    old = LiveNode(identity, gateway.address("udp"), [Channel("r", "in"), Channel("snow", "mm")])
    deliver_past(old, [(0, {0: 10, 1: 5})])
    node = LiveNode(identity, gateway.address("udp"), kinds.CHANNELS, counter=1000)
    readings = {1: 0, 3: 1}, {1: 0, 3: 1}, {1: 1, 2: 0, 3: None}, {0: 2**48 - 1, 1: 1, 3: 2}
    deliver_past(node, zip((120, 90, 60, 30), readings, strict=True))
    open_node(page, gateway, "shed?range=15m")
    captions = ["w L", "m", "b", "r mm", "r in earlier firmware", "snow mm earlier firmware"]
    expect(page.locator("figcaption")).to_have_text(captions, use_inner_text=True)
    expect(page.locator(".tile-value")).to_have_text(
        ["28147497671065.5 L", "auto", "press", "2 mm"]
    )
    expect(fact(page, "Reboots")).to_have_text("1")
    expect(fact(page, "Lost readings")).to_have_text("0 or more")
    expect(readout(page, "w")).to_have_text("28147497671065.5 L")
    expect(readout(page, "b")).to_have_text("1 event")
    signed = {"Authorization": f"Bearer {TOKEN}"}
    listed = page.request.get(f"{gateway.url}/api/v1/readings", headers=signed).json()
    assert [reading["events"] for reading in listed] == [[], [], [], ["b"], []]

    def width_between(name, low, high):
        across = [x for x, y in ink(figure(page, name).first)[0] if low < y < high]
        return max(across) - min(across) if across else None

    assert width_between("m", 0.3, 0.7) < 0.01, "a choice changes in a step"
    assert width_between("b", 0, 1) < 0.02, "an event is a mark"
    assert width_between("r", 0.2, 0.8) is None, "an unknown value is a gap"
    figure(page, "m").get_by_role("application").press("Home")
    expect(readout(page, "m").locator("strong")).to_have_text("off")
    expect(readout(page, "r").first.locator("strong")).to_have_text("1 mm")


def test_years_and_chosen_dates_in_the_browsers_time_zone(sqlite, start_gateway, page):
    stores.fill(sqlite, 1, each=3 * 365, length_s=3 * stores.YEAR_S)
    gateway = start_gateway(sqlite, *lasting_ports())
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    open_node(page, gateway, f"{stores.PLOTTED}?range=nonsense")
    history = card(page, "History")
    expect(history).to_contain_text("in the time zone Asia/Tokyo")
    expect(history).to_contain_text("range “nonsense” is not a length of time")
    page.goto(f"{gateway.url}/#/nodes/{stores.PLOTTED}?range=2w")
    press(page, "Table")
    expect(page).to_have_url(re.compile(r"\?range=14d&view=table$"))
    press(page, "Plots")
    press(page, "All")
    expect(readout(page, "battery")).to_contain_text("1,095 readings")
    expect(history).to_contain_text(re.compile(r"Each point sums up \d+ days"))

    press(page, "Dates…")
    page.get_by_label("From", exact=True).fill("2024-06-01T08:00")
    for until, said in (("2024-05-01T08:00", "must be before"), ("2024-06-03T08:00", "Jun 3")):
        page.get_by_label("To", exact=True).fill(until)
        press(page, "Show")
        expect(history).to_contain_text(said)
    assert "since=2024-05-31T23" in page.url
    assert seconds_shown(page) == 2 * 86_400
    figure(page, "battery").get_by_role("application").press("End")
    expect(readout(page, "battery")).to_contain_text("Jun 2, 2024, 09:00")

    page.route("**/vendor/uPlot.js", lambda route: route.fulfill(status=404))
    page.reload()
    expect(history).to_contain_text("The plots' library did not load")
    press(page, "Table")
    expect(history).to_contain_text("Rows 1 to 2 of 2")
