"""Many messages at once, through a real Mosquitto."""

import asyncio
import json
import socket
import time

import pytest

from pagelink_gateway.config import MqttConfig
from pagelink_gateway.config.settings import parse_broker
from pagelink_gateway.mqtt.connection import ACCEPTED, Connection, Message, tls_context
from pagelink_gateway.mqtt.limits import Limits
from pagelink_gateway.mqtt.refusal_log import RefusalLog
from pagelink_gateway.mqtt.sender import Sender
from support.nodes import busy_fleet
from support.processes import eventually, pagelink, status
from support.servers import Mosquitto, make_certificate
from support.strict_broker import packed, packets


@pytest.mark.parametrize(("protocol", "scheme"), [("5", "mqtts"), ("3.1.1", "mqtt")])
async def test_messages_of_every_length_arrive_whole(tmp_path, protocol, scheme):
    """The lengths cross each size of a header, and the last overflows the socket's buffer."""
    certificate, key = make_certificate(tmp_path)
    secure = scheme == "mqtts"
    with Mosquitto(
        "allow_anonymous true\n" + f"certfile {certificate}\nkeyfile {key}" * secure
    ) as broker:
        listener = broker.listen("é", lambda client: secure and client.tls_set(certificate))
        config = MqttConfig(protocol=protocol, ca_file=certificate)
        address = parse_broker(f"{scheme}://127.0.0.1:{broker.port}")
        tls = tls_context(config) if secure else None
        connection = Connection(config, address, tls, Message("will", ""), "store", Limits())
        lengths = [*range(150), *range(16_350, 16_390), 8 << 20, 1]
        messages = [Message("é", "x" * length, length % 2 == 1) for length in lengths]
        await connection.open()
        verdicts, _ = await connection.publish(connection.encode(messages))
        await connection.close()
        assert list(verdicts.values()) == [ACCEPTED] * len(messages)
        eventually(lambda: len(listener.messages) == len(messages))
        assert [len(payload) for payload in listener.on("é")] == lengths


async def test_a_repeated_confirmation_counts_for_no_later_message():
    """A modelled broker confirms the first message again, and only then refuses the second."""

    def serve(server):
        with server.accept()[0] as client:
            incoming = packets(client)
            next(incoming)
            client.sendall(packed(0x20, bytes(3)))
            confirmation = packed(0x40, next(incoming)[1][3:5])
            client.sendall(confirmation)
            refusal = packed(0x40, next(incoming)[1][3:5] + b"\x87")
            client.sendall(confirmation)
            time.sleep(0.1)
            client.sendall(refusal)
            list(incoming)

    with socket.create_server(("127.0.0.1", 0)) as server:
        serving = asyncio.create_task(asyncio.to_thread(serve, server))
        address = parse_broker(f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        connection = Connection(MqttConfig(), address, None, Message("will", ""), "store", Limits())
        sender = Sender(RefusalLog("the broker"))
        await connection.open()
        verdicts = [await sender.send(connection, [Message("t", text)]) for text in "ab"]
        await connection.close()
        await asyncio.wait([serving])
    assert verdicts == [[ACCEPTED], ["Not authorized"]]


def test_each_state_ends_as_its_nodes_last_reading(sqlite, start_gateway, broker):
    listener = broker.listen("pagelink/+/reading")
    gateway = start_gateway(sqlite, "--link", "udp://127.0.0.1:0", "--mqtt", broker.url)
    with busy_fleet(sqlite, [gateway.address("udp")], pause_s=0) as fleet:
        fleet.delivers(1500)
    eventually(lambda: len(listener.messages) >= fleet.acknowledged)
    eventually(lambda: status(sqlite)["unpublished"] == {"mqtt": 0})
    readings = [json.loads(text) for _, text in listener.messages]
    assert sorted(reading["id"] for reading in readings) == sorted(fleet.acknowledged_ids())
    last = {
        f"pagelink/{reading['node']}/state/{name}": str(value)
        for reading in readings
        for name, value in reading["values"].items()
    }
    assert {topic: text for topic, text in broker.retained().items() if "/state/" in topic} == last


def test_the_benchmark_gives_both_rates_and_leaves_nothing_retained(broker):
    arguments = "--nodes", 100, "--seconds", 1, "--mqtt", broker.url, "--json"
    listener = broker.listen("pagelink-bench/bench-7/#")
    figures = json.loads(pagelink("bench", "gateway", *arguments))
    rate, without = (figures[f"frames_per_cpu_second{end}"] for end in ("", "_without_mqtt"))
    assert figures["readings"] >= 100
    assert rate == pytest.approx(figures["readings"] / figures["cpu_seconds"], rel=0.05)
    assert figures["frames_per_cpu_second_ratio"] == round(rate / without, 2)
    assert listener.on("pagelink-bench/bench-7/reading")
    assert listener.on("pagelink-bench/bench-7/state/temperature")
    assert broker.retained() == {}
