"""The OpenAPI description, made from the routes and the types that they declare."""

import asyncio
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType
from typing import Any, get_args

from aiohttp import web
from pydantic import ConfigDict, TypeAdapter, with_config
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from ..access import Role
from ..errors import UnfitNode
from .routes import API, WEBSOCKET, Media, Route

Json = dict[str, Any]
_JSON = "application/json"
_ABOUT = (
    "Each operation's `x-role` is the least role that may call it: read, operate or admin. "
    "A node's id in 8 hex digits serves as its name. Later releases may add fields to any reply."
)
_CONFIGS: dict[JsonSchemaMode, ConfigDict] = {
    "validation": ConfigDict(use_attribute_docstrings=True, extra="forbid"),
    "serialization": ConfigDict(use_attribute_docstrings=True),
}


@with_config(_CONFIGS["serialization"])
@dataclass(frozen=True)
class Error:
    error: str
    """A sentence that names the cause."""
    code: str = ""
    """Names the reason for programs. Only a refused update has it."""
    nodes: tuple[UnfitNode, ...] = ()
    """Those that a refused update does not suit."""


def with_description(routes: Sequence[Route]) -> list[Route]:
    """The routes, and one that describes them all."""
    making, made = asyncio.Lock(), ""

    async def serve(_: web.Request) -> web.Response:
        nonlocal made
        async with making:
            made = made or await asyncio.to_thread(lambda: json.dumps(describe(every_route)))
        return web.json_response(text=made)

    own = Route("GET", f"{API}/openapi.json", serve, Role.READ, "This description", reply=Json)
    every_route = [*routes, own]
    return every_route


def describe(routes: Sequence[Route]) -> Json:
    callable_routes = [route for route in routes if route.described and route.role is not None]
    schemas = _Schemas(callable_routes)
    paths: dict[str, Json] = {}
    for route in callable_routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    error = {"description": "An error", "content": schemas.content(Error, "validation")}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "pagelink gateway",
            "version": version("pagelink"),
            "description": _ABOUT,
        },
        "paths": paths,
        "components": {
            "schemas": schemas.named,
            "responses": {"Error": error},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply has every field, even one that is at its default."""
        return self.mode == "serialization" or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _Schemas:
    """All are made in one go, so that they share the named ones."""

    def __init__(self, routes: Sequence[Route]) -> None:
        # A bare dataclass would not take a config, but one inside a list does.
        in_list: Any = list
        adapters = [
            (kind, mode, TypeAdapter(in_list[kind], config=_CONFIGS[mode]))
            for kind, mode in dict.fromkeys(_json_types(routes))
        ]
        self._lists, shared = TypeAdapter.json_schemas(
            adapters, ref_template="#/components/schemas/{model}", schema_generator=_Generator
        )
        self.named: Json = shared["$defs"]

    def content(self, kind: Any, mode: JsonSchemaMode) -> Json:
        if not isinstance(kind, Media):
            return {_JSON: {"schema": self._lists[kind, mode]["items"]}}
        # OpenAPI 3.1 has no word for the items of a stream. That of 3.2 is `itemSchema`.
        items = {"x-itemSchema": self._lists[kind.each, mode]["items"]} if kind.each else {}
        return {kind.content_type: items}


def _json_types(routes: Sequence[Route]) -> Iterator[tuple[Any, JsonSchemaMode]]:
    # As for a body, the fields that have a default may be missing.
    yield Error, "validation"
    for route in routes:
        if body := _json_type(_when_given(route.body)):
            yield body, "validation"
        if reply := _json_type(route.reply):
            yield reply, "serialization"


def _json_type(declared: Any) -> Any:
    return declared.each if isinstance(declared, Media) else declared


def _when_given(body: Any) -> Any:
    return get_args(body)[0] if NoneType in get_args(body) else body


def _operation(route: Route, schemas: _Schemas) -> Json:
    needs_token = isinstance(route.role, Role)
    words = re.findall("[a-z0-9]+", f"{route.method.lower()} {route.path.removeprefix(API)}")
    operation: Json = {
        "operationId": "_".join(words),
        "summary": route.summary,
        "x-role": route.role.value if route.role else None,
        "security": [{"token": [route.role]}] if needs_token else [],
        "parameters": list(_parameters(route)),
        "responses": _responses(route, schemas),
    }
    if body := _when_given(route.body):
        content = schemas.content(body, "validation")
        operation["requestBody"] = {"required": body is route.body, "content": content}
    return operation


def _parameters(route: Route) -> Iterator[Json]:
    for name in re.findall(r"{(\w+)}", route.path):
        schema = {"type": "integer" if name == "id" else "string"}
        yield {"name": name, "in": "path", "required": True, "schema": schema}
    for name, each in route.query.items():
        yield {"name": name, "in": "query", "description": each.meaning, "schema": each.schema}


def _responses(route: Route, schemas: _Schemas) -> Json:
    success: Json = {"description": HTTPStatus(route.status).phrase}
    if route.reply is WEBSOCKET:
        success["description"] = "The connection becomes a WebSocket"
    elif route.reply is not None:
        success["content"] = schemas.content(route.reply, "serialization")
    if route.headers:
        success["headers"] = {
            name: {"description": meaning, "schema": {"type": "string"}}
            for name, meaning in route.headers.items()
        }
    failures = {
        str(status): success | {"description": HTTPStatus(status).phrase}
        for status in route.other_statuses
    }
    error = {"$ref": "#/components/responses/Error"}
    return {str(route.status): success, **failures, "default": error}
