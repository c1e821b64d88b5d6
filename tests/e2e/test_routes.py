"""Every route, called by every role: who gets in, what they see, and what OpenAPI says of it."""

import asyncio
import base64
import copy
import json
import re
from contextlib import closing
from typing import NamedTuple

import pytest
from aiohttp import web
from openapi_schema_validator import OAS31Validator, oas31_format_checker
from openapi_spec_validator import OpenAPIV31SpecValidator

from pagelink_gateway import Location, NewKey
from pagelink_gateway.formats.json_form import to_json
from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.http import server
from pagelink_gateway.http.routes import Route
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_gateway.store.opening import open_database
from support.manual import page_text
from support.nodes import LiveNode
from support.processes import TOKEN, free_port
from support.served import bearer, served
from support.updating_node import release

ANYONE = {"no token", "wrong", "revoked", "read", "operate", "admin"}
LET_IN = {
    "anyone": ANYONE,
    "read": {"read", "operate", "admin"},
    "operate": {"operate", "admin"},
    "admin": {"admin"},
}
LINK_PASSWORD = "a-password-in-a-link"
SCHEMA, RECEIPT = "the schema", "the receipt"
PORT = {"device": "a-port", "borrower": "a-test"}


class Call(NamedTuple):
    method: str
    template: str
    role: str
    status: int = 200
    body: object = None
    subject: str = "shed"
    query: str = ""

    @property
    def full_template(self):
        return self.template if self.template.startswith("/") else f"/api/v1/{self.template}"

    @property
    def path(self):
        return self.full_template.format(name=self.subject, id=1) + self.query


# Kept apart from the routes, so that a slip in either shows. In this order, each call succeeds.
CALLS = [
    Call("POST", "tokens", "admin", 201, {"name": "grafana", "role": "read"}),
    Call("GET", "tokens", "admin"),
    Call("DELETE", "tokens/{name}", "admin", 204, subject="grafana"),
    Call(
        "POST", "nodes", "admin", 201, {"name": "barn", "key": "8f2c61d09b7e43a5c6110de2f4b8937a"}
    ),
    Call("POST", "nodes", "admin", 201, [{"name": "roof"}]),
    Call("POST", "import", "admin", 201, {"name": "well"}),
    Call("GET", "nodes/{name}/identity", "admin"),
    Call("POST", "nodes/{name}/keys", "admin", 201, {"one_way": True}, "gate"),
    Call("POST", "nodes/{name}/replace", "admin", subject="roof"),
    Call("POST", "nodes/{name}/rotate", "admin", 202),
    Call("POST", "rotate", "admin", 202, {"all": True}),
    Call("POST", "nodes/{name}/admit", "admin"),
    Call("PUT", "nodes/{name}/schema", "admin", 200, SCHEMA, "barn"),
    Call("DELETE", "nodes/{name}/schema", "admin", subject="roof", query="?correct=true"),
    Call("POST", "nodes/{name}/rename", "admin", 200, {"name": "attic"}, "roof"),
    Call("DELETE", "nodes/{name}", "admin", 204, subject="attic"),
    Call("POST", "updates", "admin", 202, {"nodes": ["well"], "images": to_json(release())}),
    Call("POST", "updates/{id}/cancel", "admin"),
    Call("GET", "backup", "admin"),
    Call("POST", "backup", "admin", 204, RECEIPT),
    Call("POST", "ports/borrow", "admin", 200, PORT),
    Call("POST", "ports/return", "admin", 204, PORT),
    Call("POST", "nodes/{name}/commands", "operate", 202, {"values": {"led": True}}),
    Call("POST", "nodes/{name}/commands", "operate", 400, {"values": {"level": 101}}),
    Call("PUT", "nodes/{name}/note", "operate", 200, {"note": "By the door"}),
    Call("GET", "audit", "admin", query="?since=1h"),
    Call("GET", "whoami", "read"),
    Call("GET", "features", "read"),
    Call("GET", "status", "read"),
    Call("GET", "fleet", "read", query="?sort=name"),
    Call("GET", "events", "read"),
    Call("GET", "readings", "read", query="?node=shed&newest=true"),
    Call("GET", "readings", "read", 400, query="?since=soon"),
    Call("GET", "readings.csv", "read"),
    Call("GET", "nodes/{name}/history", "read", query="?since=1h&points=10"),
    Call("GET", "nodes/{name}/history.csv", "read"),
    Call("GET", "nodes", "read"),
    Call("GET", "nodes/{name}", "read"),
    Call("GET", "nodes/{name}", "read", 404, subject="none"),
    Call("GET", "nodes/{name}/commands", "read"),
    Call("GET", "commands/{id}", "read"),
    Call("GET", "updates", "read"),
    Call("GET", "updates/{id}", "read"),
    Call("GET", "openapi.json", "read"),
    Call("GET", "/metrics", "read"),
    Call("GET", "/health", "anyone"),
]
ROLES = {(call.method, call.full_template): call.role for call in CALLS}


class Reply(NamedTuple):
    call: Call
    caller: str
    sent: object
    status: int
    content_type: str
    headers: dict
    body: bytes


class Tour(NamedTuple):
    replies: list[Reply]
    heads: dict[tuple[str, str], int]
    routed: set[tuple[str, str]]
    secrets: set[bytes]

    @property
    def description(self):
        return next(
            json.loads(reply.body)
            for reply in self.replies
            if (reply.call.template, reply.status) == ("openapi.json", 200)
        )


async def fill(site):
    """A node with readings, a drop and a retired key."""
    operator = site.gateway.operator
    with LiveNode(await operator.add_key("shed", NewKey(forward_secret=True)), site.udp) as node:
        for values in ({0: 215, 1: True, 3: "dry"}, {9: 1}, {0: 220}):
            await asyncio.to_thread(node.report, values)
        await operator.rotate(["shed"])
        async with asyncio.timeout(60):
            while not (await operator.show_node("shed")).retired_keys:
                await asyncio.to_thread(node.report, {0: 220})


def stored_secrets(location):
    columns = "secret FROM keys", "retired FROM keys", "digest FROM tokens"
    with closing(open_database(location)) as db, db.reading():
        return {value for each in columns for (value,) in db.rows(f"SELECT {each}") if value}


async def ask(site, call, caller, token, body):
    options = {"json": body, "headers": bearer(token)}
    async with site.client.request(call.method, call.path, **options) as response:
        endless = response.content_type == "text/event-stream"
        text = await (response.content.readline() if endless else response.read())
        facts = response.status, response.content_type, dict(response.headers), text
    return Reply(call, caller, body, *facts)


async def make_tour(location, schema):
    async with served(location, f"tcp://:{LINK_PASSWORD}@127.0.0.1:{free_port()}") as site:
        await fill(site)
        operator = site.gateway.operator
        tokens = {"no token": "", "wrong": "pagelink_" + "0" * 48}
        tokens["revoked"] = await operator.add_token("lost", "admin")
        await operator.revoke_token("lost")
        tokens |= {role: await operator.add_token(role, role) for role in list(LET_IN)[1:]}
        replies, heads, stand_ins = [], {}, {SCHEMA: to_json(schema)}
        secrets = stored_secrets(location)
        for call in CALLS:
            body = stand_ins[call.body] if isinstance(call.body, str) else call.body
            asked = [ask(site, call, *each, body) for each in tokens.items()]
            # The admin comes last, so a call that had got through before would spoil its own.
            replies += [*await asyncio.gather(*asked[:-1]), await asked[-1]]
            if receipt := replies[-1].headers.get("Pagelink-Receipt"):
                stand_ins[RECEIPT] = {"receipt": receipt}
            for caller in ("no token", "operate") if call.method == "GET" else ():
                status = await site.status_of(tokens[caller], call.path, "HEAD")
                heads[call.role, caller, call.path] = status
        routed = {(each.method, each.resource.canonical) for each in site.router.routes()}
    words = TOKEN, LINK_PASSWORD, re.findall(":([^:]*)@", location.db)[0], *tokens.values()
    secrets |= stored_secrets(location) | {word.encode() for word in words if word}
    # A one-way identity holds a key that is derived from the stored one.
    secrets |= {
        parse_identity(r.body.decode()).key for r in replies if r.body.startswith(b'{"identity"')
    }
    return Tour(replies, heads, routed, secrets)


@pytest.fixture(scope="module")
def tour(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    (folder / "meter.proto").write_text('syntax = "proto3"; message Reading { uint32 wh = 1; }')
    schema = compile_schema(folder / "meter.proto")
    return asyncio.run(make_tour(Location(folder, postgres.new_database()), schema))


def operations(description):
    return {
        (method.upper(), path): operation
        for path, by_method in description["paths"].items()
        for method, operation in by_method.items()
    }


def test_each_route_lets_in_its_roles_and_no_other(tour):
    for reply in tour.replies:
        call = reply.call
        if reply.caller in LET_IN[call.role]:
            assert reply.status == call.status, reply
        elif reply.caller in LET_IN["read"]:
            assert reply.status == 403, reply
            assert f"needs the role {call.role}" in json.loads(reply.body)["error"]
        else:
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), reply
    for (role, caller, path), status in tour.heads.items():
        if caller not in LET_IN[role]:
            assert status in ((401,) if caller == "no token" else (403, 405)), path


def test_the_router_the_description_and_the_manual_have_just_these_routes(tour):
    of_the_page = re.compile(r"/|/(?!api/).*\.(js|css|svg)")
    routed = {(method, path) for method, path in tour.routed if not of_the_page.fullmatch(path)}
    assert {(method.replace("HEAD", "GET"), path) for method, path in routed} == ROLES.keys()
    described = operations(tour.description)
    assert {route: operation["x-role"] for route, operation in described.items()} == ROLES
    assert [route for route, each in described.items() if not each["security"]] == [
        ("GET", "/health")
    ]
    in_manual = {
        (method, "/api/v1" + path.replace("NAME", "{name}").replace("ID", "{id}")): role
        for routes, role in re.findall(r"(?m)^\| (`.*?) \| (\w+) \|", page_text("http.md"))
        for method, path in re.findall(r"`([A-Z]+) (/\S+)`", routes)
    }
    assert in_manual == {route: role for route, role in ROLES.items() if "/api/" in route[1]}


def test_only_an_admin_is_shown_a_secret(tour):
    spellings = {
        spelled
        for secret in tour.secrets
        for spelled in (secret, secret.hex().encode(), base64.b64encode(secret).rstrip(b"="))
    }
    telling = {
        (reply.caller, reply.call.template)
        for reply in tour.replies
        if any(each in reply.body + repr(reply.headers).encode() for each in spellings)
    }
    routes = "backup", "nodes/{name}/identity", "nodes/{name}/keys"
    assert telling == {("admin", route) for route in routes}


def test_the_description_is_valid_openapi(tour):
    assert list(OpenAPIV31SpecValidator(tour.description).iter_errors()) == []


def test_real_requests_and_replies_fit_the_description(tour):
    components = copy.deepcopy(tour.description["components"])
    # A client must put up with new fields, but the description must miss none of today's.
    for schema in components["schemas"].values():
        if "properties" in schema:
            schema["additionalProperties"] = False

    def check(media, value):
        schema = media.get("schema") or media["x-itemSchema"]
        assert schema, "An empty schema would fit anything."
        whole = schema | {"components": components}
        OAS31Validator(whole, format_checker=oas31_format_checker).validate(value)

    described = operations(tour.description)
    for reply in tour.replies:
        operation = described[reply.call.method, reply.call.full_template]
        declared = {each["name"] for each in operation["parameters"] if each["in"] == "query"}
        assert set(re.findall(r"(\w+)=", reply.call.query)) <= declared
        if reply.sent is None:
            assert not operation.get("requestBody", {}).get("required"), reply.call
        elif reply.caller == "admin":
            check(*operation["requestBody"]["content"].values(), reply.sent)
        if reply.status >= 400:
            response = components["responses"][operation["responses"]["default"]["$ref"][23:]]
        else:
            response = operation["responses"][str(reply.status)]
        assert response.get("headers", {}).keys() <= reply.headers.keys()
        if not reply.body:
            assert "content" not in response, reply.call
        elif media := response["content"][reply.content_type]:
            check(media, json.loads(reply.body.removeprefix(b"data:")))
        else:
            assert reply.content_type != "application/json"


async def test_a_route_that_names_no_role_is_refused_even_to_an_admin(sqlite, monkeypatch):
    reached = []

    async def handler(request):
        reached.append(request.path)
        return web.Response()

    def past_the_table(app):
        app.router.add_get("/api/v1/forgotten", handler)
        app.router.add_post("/health", handler)
        app.router.add_static("/files", sqlite.data_dir)

    declared = [Route("GET", "/silent", handler), Route("GET", "/misspelt", handler, "root")]
    monkeypatch.setattr(server, "page_routes", lambda: declared)
    async with served(sqlite, before_start=past_the_table) as site:
        paths = "/api/v1/forgotten", "/files/pagelink.db", "/silent", "/misspelt"
        for path, method in [*((path, "GET") for path in paths), ("/health", "POST")]:
            assert [await site.status_of(each, path, method) for each in (TOKEN, "")] == [403, 401]
        assert await site.status_of(TOKEN, "/nothing") == 404
        assert await site.status_of(TOKEN, "/api/v1/status", "PUT") == 405
    assert reached == []
