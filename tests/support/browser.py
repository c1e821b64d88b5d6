"""The live page in Chromium."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support.processes import TOKEN

HTML = "<img src=x onerror=f()>"
NARROW = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def chromium():
    """No longer than a module, since Playwright's event loop keeps `asyncio.run` from working."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """The test fails if the page throws, breaks its security policy, or asks another origin."""
    problems = []

    def check_origin(request):
        asked = urlsplit(request.url.removeprefix("blob:"))
        if not request.is_navigation_request() and asked[:2] != urlsplit(request.frame.url)[:2]:
            problems.append(request.url)

    with chromium.new_context(viewport={"width": 1100, "height": 720}) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
        page.on("request", check_origin)
        yield page
    assert problems == []


def sign_in(page, token):
    page.fill("#token", token)
    page.press("#token", "Enter")


def open_page(page, url, token=TOKEN):
    page.goto(url)
    sign_in(page, token)
    expect(page.locator("#connection")).to_have_text("Live")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def fleet_row(page, name):
    return page.locator("#fleet tbody tr", has=page.get_by_role("link", name=name, exact=True))


def press_on(page, target, key="Enter"):
    """Reaches it with the Tab key alone, and checks that its focus can be seen."""
    expect(target).to_be_visible()
    handle = target.element_handle()
    for _ in range(80):
        if handle.evaluate("target => target === document.activeElement"):
            assert handle.evaluate("target => getComputedStyle(target).outlineStyle") != "none"
            return page.keyboard.press(key)
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard does not reach {target}")


def assert_fits_and_is_labelled(page):
    """Nothing scrolls sideways or sticks out, and each control has a name."""
    assert not page.evaluate(
        """() => [...document.querySelectorAll("html, body *:not(option)")].filter((each) => {
            const scrolls = each.matches("html") || getComputedStyle(each).overflowX === "auto";
            return each.getBoundingClientRect().right > innerWidth + 0.5 && !each.closest(".unseen")
                || scrolls && each.scrollWidth > each.clientWidth;
        }).map((each) => each.outerHTML.slice(0, 100))"""
    )
    assert not page.locator("input, select, button, a").evaluate_all(
        """(all) => all.filter((each) => each.checkVisibility())
            .filter((each) => !(each.ariaLabel || (each.labels?.[0] ?? each).textContent.trim()))
            .map((each) => each.outerHTML)"""
    )
