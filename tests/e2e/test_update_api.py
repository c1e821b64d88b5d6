"""Updates of scripted nodes by a real gateway process, through HTTP and on the store itself."""

import asyncio
import socket
import time
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from prometheus_client.parser import text_string_to_metric_families

import pagelink_gateway as api
from pagelink_gateway import (
    FirmwareLabel,
    LocalOperator,
    NewKey,
    NotFound,
    RemoteOperator,
    UpdateRefused,
    UserError,
)
from pagelink_protocol.firmware_messages import UpdateStatus
from support.manual import code_in, page_text
from support.processes import TOKEN, free_port
from support.updating_node import UpdatingNode, release

NEW = release(size=30_000)


class OverUdp:
    def __init__(self, identity, address):
        self.node, self._address, self._port = UpdatingNode(identity), address, free_port()
        self.node.trial_s, self.node.reply_timeout_s = 0.1, 0.1

    async def run_until(self, condition):
        """Which is asked, with the node at rest, after each half second or each 20 frames."""
        loop = asyncio.get_running_loop()
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.setblocking(False)
            udp.bind(("127.0.0.1", self._port))
            udp.connect(self._address)
            async with asyncio.timeout(90):
                while not await condition():
                    for _ in range(20):
                        with suppress(OSError):
                            if frame := self.node.poll(time.monotonic()):
                                udp.send(frame)
                            async with asyncio.timeout(0.025):
                                frame = await loop.sock_recv(udp, 512)
                            self.node.receive(frame, time.monotonic())


def serve(start_gateway, location):
    return start_gateway(
        location, "--link", f"udp://127.0.0.1:{free_port()}", "--http", "127.0.0.1:0"
    )


def test_an_update_from_the_store_outlives_a_gateway_that_is_killed(
    location, start_gateway, tmp_path
):
    async def run():
        async with await LocalOperator.open(location) as operator:
            identity = await operator.add_key("shed", NewKey())
            started = await operator.start_update(["shed"], NEW)
            gateway = serve(start_gateway, location)
            shed = OverUdp(identity, gateway.address("udp"))

            async def has_begun():
                return len(shed.node.chunks) > 30

            async def has_finished():
                return (await operator.show_update(started.id)).finished

            await shed.run_until(has_begun)
            gateway.kill()
            assert shed.node.status == UpdateStatus.FETCHING
            gateway.start()
            await shed.run_until(has_finished)
            assert (await operator.show_update(started.id)).state == "done"
            assert (shed.node.image, len(shed.node.offers)) == (NEW[1].data, 1)
            example = {"asyncio": asyncio, "Path": Path} | {n: getattr(api, n) for n in api.__all__}
            exec(code_in(page_text("python-api.md"), "python")[1], example)
            for file in NEW:
                (tmp_path / file.name).write_bytes(file.data)
            again = await example["update"](operator, ["shed"], tmp_path)
            assert (again.state, again.nodes[0].code) == ("done", "already_runs")
            (state,) = await operator.firmware_of_all()
            assert (state.firmware.version, state.update.state) == ("2.0.0", "done")

    asyncio.run(run())


def test_updates_through_http(location, start_gateway):
    gateway = serve(start_gateway, location)

    async def run():
        async with RemoteOperator(gateway.url, TOKEN) as operator:
            assert await operator.knows_updates()
            await operator.add_key("yard", NewKey(one_way=True, firmware=FirmwareLabel("1", "uno")))
            shed = OverUdp(await operator.add_key("shed", NewKey()), gateway.address("udp"))
            with pytest.raises(UpdateRefused, match="one-way") as refusal:
                await operator.start_update(["shed", "yard"], NEW)
            assert refusal.value.code == "not_updatable"
            with pytest.raises(NotFound, match="no update 1"):
                await operator.show_update(1)
            largest = await operator.start_update(["shed"], release(size=2**20 - 1000))
            assert (await operator.cancel_update(largest.id)).nodes[0].code == "cancelled"

            async def has_finished():
                return (await operator.list_updates())[0].finished

            for shed.node.fate in (UpdateStatus.HUNG, UpdateStatus.CONFIRMED):
                started = await operator.start_update(["shed"], NEW)
                await shed.run_until(has_finished)
            listed = [(each.state, each.code, each.nodes) for each in await operator.list_updates()]
            assert listed == [("done", "", ()), ("halted", "hung", ()), ("cancelled", "", ())]
            assert (await operator.show_update(started.id, limit=0)).nodes == ()
            updated, one_way = (await operator.status()).nodes
            assert (updated.update,) == (await operator.show_update(started.id)).nodes
            assert (updated.firmware.version, one_way.firmware.version) == ("2.0.0", "1.0.0")

        async with aiohttp.ClientSession(gateway.url) as http:
            for path in ("/api/v1/updates", "/api/v1/updates/1/cancel"):
                assert (await http.post(path)).status == (await http.get(path)).status == 401
            http.headers["Authorization"] = f"Bearer {TOKEN}"
            bad_hex = {"nodes": ["shed"], "images": [{"name": "a", "data": "xyz"}]}
            for body, cause in ({}, "nodes"), (bad_hex, "images.0.data"):
                answer = await http.post("/api/v1/updates", json=body)
                assert (answer.status, cause in await answer.text()) == (400, True)
            return await (await http.get("/metrics")).text()

    metrics = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(asyncio.run(run()))
        for sample in family.samples
    }
    assert metrics["pagelink_updates", "halted"] == metrics["pagelink_updates", "done"] == 1
    assert metrics["pagelink_update_bytes_total",] >= 2 * len(NEW[1].data)
    gateway.stop()
    assert "update 2, to 2.0.0 for microbit: running" in gateway.log
    assert (
        "shed in update 2, to 2.0.0: reverted. It reverted, because the new image hung"
        in gateway.log
    )
    assert "update 3, to 2.0.0 for microbit: done" in gateway.log


def test_a_gateway_from_before_updates_needs_an_upgrade_and_still_gives_keys(sqlite):
    async def features(_):
        return web.json_response(["forward_secret"])

    async def keys(request):
        assert "firmware" not in await request.json()
        async with await LocalOperator.open(sqlite) as store:
            identity = await store.add_key("yard", NewKey(one_way=True))
        return web.json_response({"identity": identity.encode().hex()})

    async def not_found(_):
        return web.json_response({"error": "404: Not Found"}, status=404)

    async def run():
        app = web.Application()
        app.router.add_get("/api/v1/features", features)
        app.router.add_post("/api/v1/nodes/yard/keys", keys)
        app.router.add_route("*", "/{rest:.*}", not_found)
        async with (
            TestServer(app) as server,
            RemoteOperator(str(server.make_url("")), TOKEN) as old,
        ):
            assert not await old.knows_updates()
            for call in (old.start_update(["a"], NEW), old.list_updates(), old.cancel_update(1)):
                with pytest.raises(UserError, match="needs an upgrade"):
                    await call
            await old.add_key("yard", NewKey(one_way=True, firmware=FirmwareLabel("1", "uno")))

    asyncio.run(run())
