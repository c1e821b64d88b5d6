"""A reverse proxy that serves a gateway under a prefix, and answers in HTML while it is away."""

import asyncio
import threading
from contextlib import suppress

import aiohttp
from aiohttp import web

PREFIX = "/sensors/east"


class Proxy:
    """With `status` set, it answers by itself: 502 for an error, or 200 as a login portal does."""

    def __init__(self, upstream):
        self.status = None
        self.streams = 0
        self.strays = []
        self._upstream = upstream
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        self._client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True))
        server = web.Server(self._answer, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{PREFIX}/"

    async def _stop(self):
        await self._runner.cleanup()
        await self._client.close()

    async def _answer(self, request):
        if not request.path.startswith(f"{PREFIX}/"):
            self.strays.append(request.path)
        elif self.status is None:
            with suppress(aiohttp.ClientError):
                return await self._relay(request)
        page = "<html><body><h1>Bad Gateway</h1></body></html>"
        return web.Response(status=self.status or 502, text=page, content_type="text/html")

    async def _relay(self, request):
        url = self._upstream + request.raw_path.removeprefix(PREFIX)
        sent = {"headers": request.headers, "data": await request.read() or None}
        async with self._client.request(request.method, url, **sent) as reply:
            response = web.StreamResponse(status=reply.status, headers=reply.headers)
            is_stream = reply.content_type == "text/event-stream"
            self.streams += is_stream
            try:
                with suppress(aiohttp.ClientError, ConnectionError):
                    await response.prepare(request)
                    async for part in reply.content.iter_any():
                        if self.status is not None:
                            break
                        await response.write(part)
            finally:
                self.streams -= is_stream
            response.force_close()
            return response
