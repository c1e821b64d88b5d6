"""Signing in and out of the page, and what each role is offered."""

import re

from playwright.sync_api import expect

from support.browser import (
    NARROW,
    assert_fits_and_is_labelled,
    button,
    fleet_row,
    open_page,
    sign_in,
)
from support.live_updates import lasting_ports
from support.nodes import add_node
from support.processes import TOKEN, pagelink


def add_token(location, name, role):
    return pagelink("token", "add", name, "--role", role, at=location).strip()


def assert_nothing_is_left(page, *secrets):
    expect(page.get_by_label("Token", exact=True)).to_be_focused()
    expect(page.get_by_label("Token", exact=True)).to_be_empty()
    kept = page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")
    assert not [each for each in secrets if each in page.content() + kept]


def test_signing_in_and_out(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    add_node(sqlite, "greenhouse")
    page.goto(gateway.url)
    for pasted, sentence in [
        ("  ", "Paste your token first."),
        ("wrong", "does not know this token"),
        (TOKEN.replace("-", " ", 1), "A token has no space in it."),
        (f"„{TOKEN}“", "A token has no “„” in it."),
        ("x" * 10_000, "too long for a token"),
    ]:
        sign_in(page, pasted)
        expect(page.locator("#sign-in").get_by_role("alert")).to_contain_text(sentence)
    sign_in(page, f" Bearer \N{ZERO WIDTH SPACE}{TOKEN}\N{NO-BREAK SPACE}\t")
    expect(page.locator("#role")).to_have_text("admin")
    page.get_by_role("searchbox").fill("greenh")
    expect(page.get_by_text("1 node found.")).to_be_visible()
    page.reload()
    expect(fleet_row(page, "greenhouse")).to_be_visible()

    button(page, "Sign out").click()
    assert_nothing_is_left(page, "greenh", TOKEN)
    assert "greenh" not in page.url
    page.go_back()
    page.goto(f"{gateway.url}/#/nodes/greenhouse")
    assert_nothing_is_left(page, "greenhouse")


def test_each_role_sees_only_its_controls_until_its_token_is_revoked(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    add_node(sqlite, "greenhouse")
    refused = []
    page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    for name, role in (("wall-screen", "read"), ("night-shift", "operate")):
        token = add_token(sqlite, name, role)
        open_page(page, f"{gateway.url}/#/updates", token)
        expect(page.locator("#identity")).to_have_text(f"Signed in as {name} with the role {role}")
        expect(page.get_by_text("There has been no update yet.")).to_be_visible()
        expect(page.locator("main").get_by_role("button")).to_have_count(0)
        sections = page.get_by_role("navigation", name="Sections").get_by_role("link")
        expect(sections).to_have_text(["Nodes", "Updates", "Gateway"])
        page.goto(f"{gateway.url}/#/access")
        expect(page.locator("main")).to_contain_text("This needs the role admin")

        page.goto(f"{gateway.url}/#/nodes/greenhouse")
        expect(page.get_by_role("heading", name="greenhouse")).to_be_visible()
        expect(button(page, "Remove")).to_have_count(0)
        sections.first.click()
        expect(fleet_row(page, "greenhouse")).to_be_visible()
        expect(button(page, "Add a node")).to_have_count(0)
        expect(button(page, "Manage greenhouse")).to_have_count(int(role == "operate"))
        if role == "operate":
            button(page, "Manage greenhouse").click()
            expect(page.locator("dialog button")).to_have_text(["Edit note", "Close"])
            button(page, "Edit note").click()
            page.get_by_label("Note", exact=True).fill("north wall")
            page.keyboard.press("Enter")
            expect(fleet_row(page, "greenhouse")).to_contain_text("north wall")
            button(page, "Manage greenhouse").click()

        pagelink("token", "revoke", name, at=sqlite)
        expect(page.locator("#sign-in")).to_contain_text("It may have been revoked.")
        assert_nothing_is_left(page, "greenhouse", name, token)
    assert refused == []


def test_an_admin_makes_and_revokes_a_token(sqlite, start_gateway, page):
    gateway = start_gateway(sqlite, *lasting_ports())
    page.set_viewport_size(NARROW)
    open_page(page, f"{gateway.url}/#/access")
    button(page, "Make a token").click()
    page.get_by_label("Name", exact=True).fill("second admin")
    page.get_by_role("combobox").select_option("admin")
    button(page, "Make it").click()
    expect(page.locator("dialog pre")).to_be_focused()
    token = page.evaluate("getSelection().toString()").strip()
    page.keyboard.press("Escape")
    latest = page.get_by_role("region", name="Audit log").locator("tbody tr").first
    expect(latest).to_contain_text(re.compile("token:gateway.*second admin"))
    assert_fits_and_is_labelled(page)

    button(page, "Sign out").click()
    open_page(page, f"{gateway.url}/#/access", token)
    button(page, "Revoke second admin").click()
    expect(page.get_by_role("dialog")).to_contain_text("You are signed in with it")
    button(page, "Revoke").click()
    assert_nothing_is_left(page, "second admin", token)
