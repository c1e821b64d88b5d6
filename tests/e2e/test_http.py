"""The HTTP API, and the operator's commands through it."""

import json
import time
import urllib.error
import urllib.request
from datetime import datetime, timedelta, timezone

import pytest
from prometheus_client.parser import text_string_to_metric_families

from pagelink_gateway.formats.keys import parse_identity
from pagelink_protocol.messages import Content
from support.nodes import LiveNode, add_node
from support.processes import TOKEN, eventually, pagelink, stored
from support.servers import make_certificate

SERVE = "--link", "udp://127.0.0.1:0", "--http", "127.0.0.1:0"
NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture
def gateway(location, start_gateway):
    return start_gateway(location, *SERVE)


def request(gateway, path, body=None, token=TOKEN):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        response = NO_PROXY.open(urllib.request.Request(gateway.url + path, body, headers))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode(errors="replace")


def test_only_health_and_the_page_need_no_token(gateway):
    for path in ("/metrics", "/api/v1/nodes", "/api/v1/status", "/api/v1/backup", "/nothing"):
        for token in (None, "wrong", TOKEN + "x", "é"):
            assert request(gateway, path, token=token)[0] == 401
    assert json.loads(request(gateway, "/health", token=None)[1])["status"] == "ok"
    assert request(gateway, "/", token=None)[0] == 200


def test_a_token_is_made_once_and_kept_private(sqlite, start_gateway):
    gateway = start_gateway(sqlite, *SERVE, environment={"PAGELINK_TOKEN": ""})
    file = sqlite.data_dir / "http-token"
    token = file.read_text().strip()
    gateway.stop()
    assert request(gateway.start(), "/api/v1/nodes", token=token) == (200, "[]")
    assert file.stat().st_mode & 0o077 == 0
    assert token not in gateway.log


def test_a_bad_request_is_refused_by_its_cause(gateway):
    assert request(gateway, "/api/v1/nodes", b'{"name": "shed"}')[0] == 201
    for path, body, code, cause in [
        ("nodes", b"{", 400, "JSON"),
        ("nodes", b"[" * 50_000, 400, "JSON"),
        ("nodes", b"[" * 100_000, 413, "JSON values"),
        ("nodes", b'{"name": "a", "colour": 1}', 400, "colour"),
        ("nodes", b'{"name": "a", "key": "abcdef01"}', 400, "4 bytes"),
        ("nodes", b'{"name": "shed"}', 400, "already"),
        ("nodes/none", None, 404, "no node"),
        ("nodes/%00", None, 404, "no node"),
        ("nodes/shed/commands", b"{}", 400, "values"),
        ("nodes/shed/commands", b'{"values": {"a": NaN}}', 400, "finite"),
        ("nodes/shed/commands", b'{"raw": "00", "lifetime_s": -1}', 400, "lifetime"),
        ("readings?limit=999999", None, 400, "10,000"),
        ("readings?since=soon", None, 400, "not a time"),
        ("readings?nod=shed", None, 400, "no parameter"),
        ("commands/" + "9" * 30, None, 400, "number"),
    ]:
        found, text = request(gateway, f"/api/v1/{path}", body)
        assert (found, cause in json.loads(text)["error"]) == (code, True), text


def test_a_time_whose_plus_is_not_encoded(gateway, location):
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({0: 1})
    # Read as UTC, this would lie in the future.
    moment = datetime.now(timezone(timedelta(hours=2))) - timedelta(minutes=30)
    for form in ("%Y-%m-%dT%H:%M:%S+02:00", "%Y-%m-%d+%H:%M+0200", "%Y-%m-%dT%H:%M:%S.%f++02"):
        for parameter, count in (("since", 1), ("until", 0)):
            code, text = request(gateway, f"/api/v1/readings?{parameter}={moment:{form}}")
            assert (code, len(json.loads(text))) == (200, count), text


@pytest.mark.parametrize("remote", [False, True])
def test_a_schema_corrects_readings_only_when_asked(
    sqlite, start_gateway, tmp_path, monkeypatch, remote
):
    gateway = start_gateway(sqlite, *SERVE)
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    target = ("--gateway", gateway.url) if remote else ("--data-dir", sqlite.data_dir)

    def values_with(field, *flags):
        proto = tmp_path / "meter.proto"
        proto.write_text(f'syntax = "proto3"; message Reading {{ uint32 {field} = 1; }}')
        pagelink("node", "schema", "meter", proto, *flags, *target)
        return [row["values"] for row in stored(sqlite)]

    meter = LiveNode(add_node(sqlite, "meter"), gateway.address("udp"), ())
    meter.node.queue(b"\x08\x07", time.monotonic(), Content.PROTOBUF)
    with meter:
        eventually(lambda: not meter.node.queued)
    assert values_with("wh") == [{"wh": 7}]
    assert values_with("energy") == [{"wh": 7}]
    assert values_with("energy", "--correct") == [{"energy": 7}]


def test_metrics(gateway, location):
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({0: 1})
        node.report({9: 1})
    families = text_string_to_metric_families(request(gateway, "/metrics")[1])
    found = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert found["pagelink_readings_total",] == 2
    assert found["pagelink_drops_total", "undecodable_payload"] == 1
    assert found["pagelink_sessions",] == found["pagelink_store_up",] == 1


def test_the_operators_commands_work_remotely_over_tls(
    location, start_gateway, tmp_path, monkeypatch
):
    certificate, key = make_certificate(tmp_path)
    tls = {"PAGELINK_HTTP_CERT_FILE": str(certificate), "PAGELINK_HTTP_KEY_FILE": str(key)}
    gateway = start_gateway(location, *SERVE, environment=tls)
    assert "PAGELINK_TOKEN" in pagelink("status", "--gateway", gateway.url, status=1)
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    assert "--ca-file" in pagelink("status", "--gateway", gateway.url, status=1)

    def remote(*arguments, status=0):
        return pagelink(
            *arguments, "--gateway", gateway.url, "--ca-file", certificate, status=status
        )

    def as_it_is_now():
        identity = parse_identity(remote("node", "export", "Küche 1"))
        return LiveNode(identity, gateway.address("udp"))

    remote("node", "add", "Küche 1", "--key-bits", 256, "--tag-length", 12)
    with as_it_is_now() as old:
        old.report({0: 1})
        assert "done" in remote("send", "Küche 1", "led=on")
        assert "read-only" in remote("send", "Küche 1", "temperature=1", status=1)
        remote("node", "replace", "Küche 1")
        old.queue({0: 2})
        with as_it_is_now() as new:
            new.report({0: 3})
    assert [row["values"]["temperature"] for row in stored(location)] == [0.1, 0.3]
    for command in (
        ["readings", "--format", "jsonl"],
        ["node", "list", "--json"],
        ["node", "show", "Küche 1"],
    ):
        assert remote(*command) == pagelink(*command, at=location)
    (key,) = json.loads(remote("node", "show", "Küche 1", "--json"))["keys"]
    assert key["fingerprint"] in remote("node", "show", "Küche 1").split()
    assert "Küche 1" in remote("status")
    remote("backup", tmp_path / "backup.db")
    remote("node", "remove", "Küche 1")
    assert "no node" in remote("node", "show", "Küche 1", status=1)
    pagelink("restore", tmp_path / "backup.db", "--exact", at=location)
    assert "256" in remote("node", "show", "Küche 1")
