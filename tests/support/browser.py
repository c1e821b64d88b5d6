"""The live page in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 720})
        expect.set_options(timeout=30_000)
        page.on("pageerror", problems.append)
        page.on(
            "request", lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url)
        )
        yield page
        browser.close()
    assert problems == []


def sign_in(page, token):
    page.fill("#token", token)
    page.click("text=Sign in")
