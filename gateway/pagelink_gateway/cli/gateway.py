"""`pagelink gateway`"""

import asyncio
import logging
from pathlib import Path

import click

from ..config import load_config
from ..errors import UserError
from ..runtime.service import serve
from .options import PATH, STORE_OPTIONS, all_of


@click.command("gateway")
@click.option(
    "--link",
    "links",
    metavar="URL",
    multiple=True,
    help="/dev/ttyUSB0, serial:///dev/ttyUSB0?baud=9600&shared=1, udp://HOST:PORT, "
    "tcp://HOST:PORT or tcp-connect://HOST:PORT. May be repeated.",
)
@all_of(*STORE_OPTIONS)
@click.option("--mqtt", metavar="URL", help="Publish to mqtt://HOST or mqtts://HOST.")
@click.option("--http", metavar="HOST:PORT", help="Serve the API and the live page.")
@click.option(
    "--node-metrics/--no-node-metrics", default=None, help="Give each node its series in /metrics."
)
@click.option("--name", help="This gateway's name.  [default: the host's]")
@click.option("--retention-days", metavar="DAYS", help="Delete older readings.  [default: never]")
@click.option(
    "--rotate-days", metavar="DAYS", help="Rotate older forward-secret keys.  [default: never]"
)
@click.option("--log-level", metavar="LEVEL", help="debug, info, warning or error.")
@click.option("--capture", type=PATH, help="Write every frame to this pcap file.")
@click.option("--keylog", type=PATH, help="Write every session key to this file.")
def command(
    config: Path | None,
    mqtt: str | None,
    http: str | None,
    node_metrics: bool | None,
    capture: Path | None,
    keylog: Path | None,
    **options: object,
) -> None:
    """Receive, store and publish readings, until SIGINT or SIGTERM."""
    logging.basicConfig(format="%(asctime)s %(levelname)-7s %(message)s")
    options |= {"mqtt.url": mqtt, "http.listen": http, "http.node_metrics": node_metrics}
    settings = load_config(config, options)
    logging.getLogger("pagelink").setLevel(settings.log_level.upper())
    if not (settings.links or settings.http.listen or settings.mqtt.url):
        raise UserError("The gateway has no link. Give one, as in --link /dev/ttyUSB0.")
    asyncio.run(serve(settings, capture, keylog))
