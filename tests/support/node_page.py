"""A node's view on the page, and what its plots have drawn."""

import time

from playwright.sync_api import expect

from pagelink_protocol.channels import encode_values
from support.browser import open_page
from support.processes import TOKEN, eventually

# The plots' ink is the only colour on a canvas that is clearly blue.
_INK = """area => {
  const canvas = area.parentElement.querySelector("canvas");
  const {offsetLeft: left, offsetTop: top, clientWidth: width, clientHeight: height} = area;
  const {data} = canvas.getContext("2d").getImageData(left, top, width, height), found = [];
  for (let at = 0; at < width * height; at++) {
    const [red, , blue, alpha] = data.subarray(4 * at, 4 * at + 4);
    if (alpha > 20 && blue - red > 100) {
      found.push([at % width / width, 1 - Math.floor(at / width) / height, alpha > 200]);
    }
  }
  return found;
}"""


def open_node(page, gateway, place, token=TOKEN):
    open_page(page, f"{gateway.url}/#/nodes/{place}", token)
    expect(page.locator("#view h1:visible")).to_be_visible()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def fact(page, term):
    return page.locator(f"dl > div:has(> dt:text-is('{term}')) > dd").first


def figure(page, name):
    return page.locator("figure", has=page.get_by_role("heading", name=name, exact=True))


def deliver_past(node, readings):
    """Has a LiveNode that has not started deliver readings that are so many seconds old."""
    now = time.monotonic()
    for age_s, values in readings:
        node.node.queue(encode_values(values), now - age_s)
    with node:
        eventually(lambda: not node.node.queued)


def ink(shown):
    """The pixels of a figure's line and of its band, as shares of its width and its height."""
    shown.scroll_into_view_if_needed()
    pixels = shown.locator(".u-over").evaluate(_INK)
    return tuple([(x, y) for x, y, solid in pixels if solid == wanted] for wanted in (True, False))


def spot(shown, share):
    """Where on the screen that share of a figure's width is."""
    shown.scroll_into_view_if_needed()
    box = shown.locator(".u-over").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2
