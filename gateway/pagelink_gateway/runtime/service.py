"""The gateway as a program: put together from its settings, and run until a signal."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path

from ..config import Config
from ..links.descriptors import raise_limit
from ..store.encryption import TRACES_REMAIN
from ..store.opening import check_opens_keys
from .gateway import Gateway
from .heard_ports import with_heard_ports
from .recording import Capture, KeyLog

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")
_log = logging.getLogger("pagelink.gateway")


async def serve(config: Config, capture: Path | None = None, key_log: Path | None = None) -> None:
    # Before a capture is emptied, or the store is migrated.
    if check_opens_keys(config.location).holds_traces:
        _log.warning(TRACES_REMAIN)
    raise_limit()
    stop = asyncio.Event()
    async with AsyncExitStack() as stack:
        stack.enter_context(stopping_on_signals(stop))
        gateway = Gateway(
            config.location,
            await with_heard_ports(config.location, config.links),
            name=config.name,
            retention_s=config.retention_days and config.retention_days * 86_400,
            rotation_s=config.rotate_days and config.rotate_days * 86_400,
            outboxes=["mqtt"] if config.mqtt.url else [],
            on_frame=stack.enter_context(Capture(capture)).add if capture else None,
            on_key=stack.enter_context(KeyLog(key_log)).add if key_log else None,
        )
        await stack.enter_async_context(gateway)
        tasks: list[asyncio.Task[object]] = [
            asyncio.create_task(stop.wait()),
            asyncio.create_task(gateway.run_forever()),
        ]
        stack.push_async_callback(_cancel, tasks)
        await _start_outputs(gateway, config, stack, tasks)
        _collect_garbage_rarely()
        _log.info("gateway ready, with its store in %s", config.location)
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    _log.info("gateway stopped")


@contextmanager
def stopping_on_signals(stop: asyncio.Event) -> Iterator[None]:
    """The event loop's own signal handlers do not exist on Windows."""
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        # There the socket only wakes the loop, so a full one loses no signal and needs no warning.
        signal.set_wakeup_fd(signal.set_wakeup_fd(-1), warn_on_full_buffer=False)
    with ExitStack() as stack:
        for name in _STOP_SIGNALS:
            if number := getattr(signal, name, None):
                before = signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
                stack.callback(signal.signal, number, before)
        yield


async def _start_outputs(
    gateway: Gateway, config: Config, stack: AsyncExitStack, tasks: list[asyncio.Task[object]]
) -> None:
    # Each is imported only if it is used: together they take most of a second on a small computer.
    mqtt_connected = None
    if config.mqtt.url:
        from ..mqtt import MqttOutput

        mqtt = MqttOutput(gateway, config.mqtt)
        tasks.append(asyncio.create_task(mqtt.run()))

        def mqtt_connected() -> bool:
            return mqtt.connected

    if config.http.listen:
        from ..http import serve_http
        from ..http.token import token_for

        server = serve_http(gateway, config.http, token_for(config), mqtt_connected)
        await stack.enter_async_context(server)


async def _cancel(tasks: list[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _collect_garbage_rarely() -> None:
    """A batch keeps thousands of tuples alive for a moment, and none of them is in a cycle."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
