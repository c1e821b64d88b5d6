"""The page's own files, which anyone may fetch."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath

from aiohttp import web
from aiohttp.typedefs import Handler

from .routes import ANYONE, Route

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def page_routes() -> list[Route]:
    """The files are read once, so no request ever names one on the disk."""
    handlers = dict(_handlers_in(files(__package__) / "page", PurePosixPath("/")))
    handlers["/"] = handlers.pop("/index.html")
    return [Route("GET", path, each, ANYONE, described=False) for path, each in handlers.items()]


def _handlers_in(folder: Traversable, at: PurePosixPath) -> Iterator[tuple[str, Handler]]:
    for entry in folder.iterdir():
        path = at / entry.name
        if entry.is_dir():
            yield from _handlers_in(entry, path)
        elif path.suffix in _TYPES:
            yield str(path), _serving(entry.read_bytes(), _TYPES[path.suffix])


def _serving(body: bytes, content_type: str) -> Handler:
    async def handler(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    return handler
