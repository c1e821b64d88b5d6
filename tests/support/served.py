"""A gateway and its HTTP server within the test's own process, where they can be looked into."""

from contextlib import asynccontextmanager
from dataclasses import dataclass
from unittest.mock import patch

import aiohttp
from aiohttp import web

from pagelink_gateway import Gateway
from pagelink_gateway.config import HttpConfig
from pagelink_gateway.http import serve_http
from support.processes import TOKEN, free_port


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@dataclass
class Served:
    gateway: Gateway
    router: web.UrlDispatcher
    client: aiohttp.ClientSession
    port: int
    udp: tuple[str, int]

    async def status_of(self, token, path="/api/v1/whoami", method="GET"):
        async with self.client.request(method, path, headers=bearer(token)) as response:
            await response.read()
            return response.status


@asynccontextmanager
async def served(location, *further_links, before_start=lambda app: None):
    port, udp, apps, runner = free_port(), ("127.0.0.1", free_port()), [], web.AppRunner

    def noting_the_app(app, **options):
        apps.append(app)
        before_start(app)
        return runner(app, **options)

    config = HttpConfig(listen=f"127.0.0.1:{port}")
    async with Gateway(location, ["udp://{}:{}".format(*udp), *further_links]) as gateway:
        with patch.object(web, "AppRunner", noting_the_app):
            async with (
                serve_http(gateway, config, TOKEN, None),
                aiohttp.ClientSession(
                    f"http://127.0.0.1:{port}", connector=aiohttp.TCPConnector(limit=0)
                ) as client,
            ):
                yield Served(gateway, apps[0].router, client, port, udp)
