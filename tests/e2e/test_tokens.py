"""Named tokens: their commands, and how they fare in revocations, restores, outages and floods."""

import asyncio
import json
import secrets
import threading
import time
from contextlib import closing, suppress

import aiohttp
import psycopg
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from pagelink_gateway import AuditQuery, LocalOperator, Location, RemoteOperator, UserError
from pagelink_gateway.http import bodies, callers
from pagelink_gateway.http.connections import MAX_CONNECTIONS
from pagelink_gateway.model import NewKey
from pagelink_gateway.store import tokens
from pagelink_gateway.store.opening import open_database
from support.manual import code_in, localised, page_text, run_in_shell
from support.nodes import LiveNode
from support.processes import TOKEN, pagelink
from support.served import bearer, served


def add_token(location, name, role="read"):
    return pagelink("token", "add", name, "--role", role, at=location).strip()


def valid_names(location, *secrets):
    """None for each token that a gateway would refuse."""
    with closing(open_database(location)) as db, db.reading():
        valid = tokens.callers(db)
    return [getattr(valid.get(tokens.digest_of(each)), "name", None) for each in secrets]


def wrong_token():
    return f"pagelink_{secrets.token_hex(24)}"


@pytest.mark.parametrize("remote", [False, True])
async def test_the_commands(sqlite, monkeypatch, remote):
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    async with served(sqlite) as site:
        url = f"http://127.0.0.1:{site.port}"
        target = ("--gateway", url) if remote else ("--data-dir", sqlite.data_dir)

        async def token(*words, **options):
            return await asyncio.to_thread(pagelink, "token", *words, *target, **options)

        printed = await token("add", " Ku\u0308che 1 ", "--role", "operate")
        (secret,) = printed.split()
        async with site.client.get("/api/v1/whoami", headers=bearer(secret)) as response:
            assert await response.json() == {"name": "Küche 1", "role": "operate"}
        (listed,) = json.loads(await token("list", "--json"))
        assert listed.keys() == {"name", "role", "created", "created_by"}
        assert listed["created_by"].startswith("token:gateway" if remote else "user:")
        assert "Küche 1  operate" in await token("list")
        for words, cause in [
            (("add", "KÜCHE 1", "--role", "read"), "already a token"),
            (("add", "Gateway", "--role", "read"), "gateway's own"),
            (("add", "a\x1b[2J", "--role", "read"), r"\x1b"),
            (("add", "a" * 65, "--role", "read"), "1 to 64"),
            (("revoke", "gateway"), "http-token"),
            (("revoke", "other"), "no token"),
            (("revoke", secret), "Give its name"),
        ]:
            said = await token(*words, status=1)
            assert cause in said and secret not in said
        await token("revoke", "küche 1")
        assert await site.status_of(secret) == 401
        assert json.loads(await token("list", "--json")) == []
        assert await token("add", "Küche 1", "--role", "read") != printed
        assert await site.status_of(secret) == 401


def test_the_manuals_commands(sqlite, start_gateway, tmp_path, monkeypatch):
    gateway = start_gateway(sqlite, "--http", "127.0.0.1:0")
    monkeypatch.setenv("PAGELINK_DATA_DIR", str(sqlite.data_dir))
    script = code_in(page_text("access.md"), "sh")[0]
    output = run_in_shell(localised(script, {"http://127.0.0.1:8080": gateway.url}), tmp_path)
    assert "night-shift  operate" in output and "Revoked" in output
    secret = (tmp_path / "night-shift.token").read_text().strip()
    kept = b"".join(file.read_bytes() for file in sqlite.data_dir.glob("pagelink.db*"))
    assert tokens.digest_of(secret) in kept
    assert secret[-32:].encode() not in kept and bytes.fromhex(secret[-32:]) not in kept
    assert secret not in gateway.log


async def test_the_number_of_tokens_has_a_limit(sqlite, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 1)
    async with await LocalOperator.open(sqlite) as operator:
        with pytest.raises(UserError, match="no role"):
            await operator.add_token("grafana", "owner")
        await operator.add_token("grafana", "read")
        with pytest.raises(UserError, match="at most 1 tokens"):
            await operator.add_token("night-shift", "read")
        await operator.revoke_token("grafana")
        await operator.add_token("night-shift", "read")


async def test_a_gateway_from_before_tokens_needs_an_upgrade():
    async def features(_):
        return web.json_response(["forward_secret", "updates"])

    app = web.Application()
    app.router.add_get("/api/v1/features", features)
    async with TestServer(app) as server, RemoteOperator(str(server.make_url("")), TOKEN) as old:
        calls = old.add_token("a", "read"), old.list_tokens(), old.revoke_token("a")
        for call in (*calls, old.audit(AuditQuery())):
            with pytest.raises(UserError, match="needs an upgrade"):
                await call


async def test_the_next_request_to_any_gateway_sees_a_new_or_revoked_token(location):
    async with served(location) as first, served(location) as second:
        for maker, other in (first, second), (second, first):
            secret = await maker.gateway.operator.add_token("grafana", "read")
            assert [await site.status_of(secret) for site in (other, maker)] == [200, 200]
            await maker.gateway.operator.revoke_token("grafana")
            assert [await site.status_of(secret) for site in (other, maker)] == [401, 401]


async def test_a_read_that_began_before_a_revocation_answers_no_later_request(sqlite, monkeypatch):
    has_read, may_end, read = threading.Event(), threading.Event(), tokens.callers

    def slow_read(db):
        found = read(db)
        has_read.set()
        may_end.wait(60)
        return found

    monkeypatch.setattr(callers, "STORE_WAIT_S", 60)
    async with served(sqlite) as site:
        secret = await site.gateway.operator.add_token("grafana", "read")
        assert await site.status_of(secret) == 200
        monkeypatch.setattr(tokens, "callers", slow_read)
        earlier = asyncio.create_task(site.status_of(secret))
        await asyncio.to_thread(has_read.wait, 60)
        await site.gateway.operator.revoke_token("grafana")
        later = asyncio.create_task(site.status_of(secret))
        await asyncio.sleep(0.2)
        may_end.set()
        assert (await earlier, await later) == (200, 401)


async def test_a_revocation_stops_an_upload_and_a_download_under_way(sqlite, monkeypatch):
    monkeypatch.setattr(bodies, "_RECHECK_S", 0)
    async with served(sqlite) as site:
        operator = site.gateway.operator
        with closing(open_database(sqlite)) as db, db.writing():
            # The backup must be larger than the sockets' buffers.
            db.insert("descriptions (node_id, hash, description)", [(1, 1, bytes(24 << 20))])
        headers, revoked = bearer(await operator.add_token("laptop", "admin")), asyncio.Event()

        async def slow_body():
            yield b'{"name": "second", '
            await revoked.wait()
            yield b'"role": "admin"}'

        upload = asyncio.create_task(
            site.client.post("/api/v1/tokens", data=slow_body(), headers=headers)
        )
        async with site.client.get("/api/v1/backup", headers=headers) as download:
            assert download.status == 200
            await operator.revoke_token("laptop")
            revoked.set()
            with pytest.raises(aiohttp.ClientPayloadError):
                await download.read()
        async with await upload as response:
            assert response.status == 401
        assert await operator.list_tokens() == []


@pytest.mark.parametrize("exact", [(), ("--exact",)])
def test_a_restore_undoes_no_token_and_no_revocation(location, tmp_path, exact):
    kept, leaked = add_token(location, "grafana"), add_token(location, "laptop", "admin")
    pagelink("backup", tmp_path / "backup.db", at=location)
    pagelink("token", "revoke", "laptop", at=location)
    new = add_token(location, "laptop")
    assert "The token" not in pagelink("restore", tmp_path / "backup.db", *exact, at=location)
    assert valid_names(location, kept, leaked, new) == ["grafana", None, "laptop"]


def test_a_restore_into_another_store_names_the_tokens_that_it_brings(location, tmp_path):
    old = Location(tmp_path / "old")
    grafana, laptop = add_token(old, "grafana"), add_token(old, "laptop", "admin")
    pagelink("backup", tmp_path / "early.db", at=old)
    pagelink("token", "revoke", "laptop", at=old)
    pagelink("backup", tmp_path / "late.db", at=old)
    namesake = add_token(location, "Grafana")
    said = pagelink("restore", tmp_path / "early.db", at=location)
    assert '"laptop" is only in the backup, and is valid, as admin' in said
    assert '"grafana" is only in the backup, and is revoked' in said
    assert valid_names(location, grafana, laptop, namesake) == [None, "laptop", "Grafana"]
    assert '"laptop" is revoked in the' in pagelink("restore", tmp_path / "late.db", at=location)
    assert valid_names(location, laptop) == [None]


async def test_while_the_store_is_down_only_the_gateways_own_token_works(postgres, tmp_path):
    location = Location(tmp_path, postgres.new_database())
    server, _, name = location.db.rpartition("/")

    def set_open(is_open):
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS {is_open}")
            ended = "pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s"
            db.execute(f"SELECT {ended} AND NOT %s", [name, is_open])

    async with served(location) as site:
        secret = await site.gateway.operator.add_token("grafana", "read")
        assert await site.status_of(secret) == 200
        set_open(False)
        try:
            given = TOKEN, secret, wrong_token(), "wrong"
            assert [await site.status_of(each) for each in given] == [200, 503, 503, 401]
            for token, path in (TOKEN, "/metrics"), (TOKEN, "/api/v1/nodes"), (secret, "/metrics"):
                async with site.client.get(path, headers=bearer(token)) as response:
                    said = await response.text()
                assert postgres.PASSWORD not in said
            assert response.status == 503 and str(postgres.port) not in said
        finally:
            set_open(True)
        assert await site.status_of(secret) == 200


async def test_a_store_that_hangs_gives_503_and_ends_no_stream(sqlite, monkeypatch):
    async with served(sqlite) as site:
        secret = await site.gateway.operator.add_token("grafana", "read")
        async with site.client.get("/api/v1/events", headers=bearer(secret)) as events:
            may_end = threading.Event()
            monkeypatch.setattr(tokens, "callers", lambda _: may_end.wait(60) and {})
            monkeypatch.setattr(callers, "STORE_WAIT_S", 0.1)
            try:
                assert await site.status_of(secret) == 503
                for _ in range(2):
                    assert (await events.content.readuntil(b"\n\n")).startswith(b"data:")
            finally:
                may_end.set()


async def test_a_flood_of_wrong_tokens_reads_little_and_shuts_nobody_out(sqlite, monkeypatch):
    reads, refusals, read = [], [], tokens.callers
    monkeypatch.setattr(tokens, "callers", lambda db: reads.append(1) or read(db))
    monkeypatch.setattr(callers, "STORE_WAIT_S", 60)
    async with served(sqlite) as site, aiohttp.ClientSession() as honest:
        secret = await site.gateway.operator.add_token("grafana", "read")
        identity = await site.gateway.operator.add_key("shed", NewKey())
        flooding, began = True, time.monotonic()

        def reads_are_few():
            """A slow machine only makes this easier to meet."""
            return len(reads) <= 2 + 10 * (time.monotonic() - began)

        # One after another, they cannot share a read.
        assert [await site.status_of(wrong_token()) for _ in range(8)] == [401] * 8
        assert reads_are_few()

        async def flood():
            while flooding:
                with suppress(aiohttp.ClientConnectionError):
                    refusals.append(await site.status_of(wrong_token()))

        floods = [asyncio.create_task(flood()) for _ in range(MAX_CONNECTIONS + 20)]
        try:
            while len(refusals) < 3 * MAX_CONNECTIONS:
                await asyncio.sleep(0.05)
            with LiveNode(identity, site.udp) as node:
                for level in range(5):
                    await asyncio.to_thread(node.report, {2: level})
            url = f"http://127.0.0.1:{site.port}/api/v1/whoami"
            async with honest.get(url, headers=bearer(secret)) as response:
                assert response.status == 200
        finally:
            flooding = False
            await asyncio.gather(*floods)
        assert set(refusals) == {401}
        assert reads_are_few()
