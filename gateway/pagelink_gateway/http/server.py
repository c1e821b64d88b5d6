"""Putting the routes together, and serving them."""

import logging
import os
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, replace

from aiohttp import web

from ..access import Role
from ..config import HttpConfig
from ..config.settings import parse_listen
from ..errors import UserError
from ..runtime.gateway import Gateway
from ..store.worker import Worker
from .access_routes import AccessRoutes
from .api import Api
from .backup_routes import BackupRoutes
from .backups import Backups
from .bodies import Bodies
from .callers import Callers
from .connections import Connections
from .fleet_routes import FleetRoutes
from .guard import Guard, add_headers
from .history_routes import HistoryRoutes
from .key_routes import KeyRoutes
from .metrics import Metrics
from .node_routes import NodeRoutes
from .openapi import with_description
from .page_files import page_routes
from .port_routes import port_routes
from .pushes import Watcher
from .routes import ANYONE, Media, Route
from .update_routes import UpdateRoutes

_log = logging.getLogger("pagelink.http")


@dataclass(frozen=True)
class Health:
    status: str
    links_up: int
    links: int
    mqtt_connected: bool | None


@asynccontextmanager
async def serve_http(
    gateway: Gateway, config: HttpConfig, token: str, mqtt_connected: Callable[[], bool] | None
) -> AsyncIterator[None]:
    async def health(_: web.Request) -> web.Response:
        """Needs no token, so it tells little. An absent adapter or broker is no failure."""
        state = gateway.health()
        body = Health(
            status="failing" if state.store_error else "ok",
            links_up=sum(link.up for link in state.links),
            links=len(state.links),
            mqtt_connected=mqtt_connected() if mqtt_connected else None,
        )
        return web.json_response(asdict(body), status=503 if state.store_error else 200)

    connections, backups = Connections(), Backups(gateway.operator)
    backups.remove_leftovers()
    bodies, metrics = Bodies(connections), Metrics(gateway, mqtt_connected, config.node_metrics)
    watcher = Watcher(gateway)
    routes = [
        Route(
            "GET", "/health", health, ANYONE, "Whether it works", reply=Health, other_statuses=[503]
        ),
        Route("GET", "/metrics", metrics.serve, Role.READ, "Metrics", reply=Media("text/plain")),
        *Api(gateway.operator, bodies).routes(),
        *NodeRoutes(gateway.operator, bodies).routes(),
        *KeyRoutes(gateway.operator, bodies).routes(),
        *UpdateRoutes(gateway.operator, bodies).routes(),
        *BackupRoutes(gateway.operator, bodies, backups).routes(),
        *AccessRoutes(gateway.operator, bodies).routes(),
        *HistoryRoutes(gateway.operator, bodies).routes(),
        *port_routes(gateway.operator, bodies),
        *FleetRoutes(gateway.operator, bodies, watcher).routes(),
        *page_routes(),
    ]
    token_store = await Worker.open(replace(gateway.operator.location, key_file=None))
    guard = Guard(Callers(token, token_store))
    app = web.Application(middlewares=[connections.middleware(), guard.middleware])
    app.on_response_prepare.append(add_headers)
    guard.add_routes(app.router, with_description(routes))
    app.on_shutdown.append(watcher.close)

    # aiohttp would log each malformed request, with its text, for anyone who sends one.
    quiet = logging.Logger("pagelink.http.protocol", logging.CRITICAL)
    runner = web.AppRunner(app, access_log=None, logger=quiet, shutdown_timeout=2)
    await runner.setup()
    assert runner.server is not None
    async with AsyncExitStack() as stack:
        stack.push_async_callback(token_store.close)
        stack.callback(connections.abort_all)
        stack.push_async_callback(runner.cleanup)
        address, tls = parse_listen(config.listen or ""), _tls(config)
        try:
            bound = await stack.enter_async_context(connections.listen(address, runner.server, tls))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(f"Cannot serve HTTP on {address}: {cause}.") from None
        _log.info("serving %s://%s", "https" if tls else "http", bound)
        yield


def _tls(config: HttpConfig) -> ssl.SSLContext | None:
    if config.cert_file is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        raise UserError(
            f"Cannot use the certificate {config.cert_file} and its key: {error.strerror}."
        ) from None
    return context
