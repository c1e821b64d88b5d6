"""The operator's calls, made on a running gateway through its HTTP API."""

import asyncio
import io
import json
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import aiohttp
from yarl import URL

from pagelink_protocol.identity import Identity

from ..access import AuditEntry, AuditQuery, IssuedToken, NewToken, Token, as_role
from ..errors import NotFound, StoreError, UnfitNode, UpdateRefused, UserError
from ..formats.json_form import (
    RECEIPT_HEADER,
    BackupReceipt,
    CommandRequest,
    RotationRequest,
    UpdateRequest,
    from_json,
    to_json,
)
from ..formats.keys import parse_identity
from ..formats.names import printable, quoted
from ..formats.node_list import MAX_IMPORT_BYTES
from ..formats.notes import as_one_line, check_note
from ..formats.private_files import new_private_file
from ..formats.times_and_ids import format_time
from ..history import History, HistoryQuery
from ..model import (
    Command,
    ImageFile,
    NewKey,
    NewNode,
    Node,
    Overview,
    Reading,
    ReadingQuery,
    Rotation,
    Schema,
    StatusQuery,
    Update,
    Values,
)
from ..ports import PortLoan, PortRequest
from .interface import COMMAND_LIFETIME_S, Operator, check_image_limits, check_update_names

T = TypeVar("T")
_TIMEOUT = aiohttp.ClientTimeout(connect=10, sock_read=600)
_REFUSAL_BYTES = 16 << 20
"""Room for a reason for each node of the largest update."""
_ERRORS = {404: NotFound, 503: StoreError}


class RemoteOperator(Operator):
    """Make it inside the event loop. `ca_file` vouches for a gateway with its own certificate."""

    def __init__(self, url: str, token: str, ca_file: Path | None = None) -> None:
        try:
            self.url = URL(url if "://" in url else f"http://{url}")
            if self.url.scheme not in ("http", "https") or not self.url.host or self.url.user:
                raise ValueError
        except ValueError:
            raise UserError("The gateway's address must look like https://HOST:PORT.") from None
        if not (token.isascii() and token.isprintable()):
            raise UserError("The token must be one line of ASCII characters.")
        try:
            context = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise UserError(f"Cannot use {ca_file} as a certificate: {error.strerror}.") from None
        self._session = aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            connector=aiohttp.TCPConnector(ssl=context),
        )

    async def add_nodes(self, new: Sequence[NewNode]) -> list[Node]:
        if any(node.forward_secret for node in new):
            await self._require_forward_secrecy()
        if any(node.note for node in new):
            await self._require_notes()
        if len(new) > 1:
            lines = "\n".join(json.dumps(_without_nulls(_new_node(node))) for node in new)
            if len(lines) > MAX_IMPORT_BYTES and any(node.note for node in new):
                return await self._add_and_then_note(new)
            # A gateway of release 0.1 lacks this route, and takes any list on the other.
            with suppress(NotFound):
                return await self._call(list[Node], "POST", "import", io.BytesIO(lines.encode()))
        return await self._call(list[Node], "POST", "nodes", list(map(_new_node, new)))

    async def list_nodes(self) -> list[Node]:
        return await self._call(list[Node], "GET", "nodes")

    async def show_node(self, name: str) -> Node:
        return await self._call(Node, "GET", _node(name))

    async def export_node(self, name: str) -> Identity:
        async with self._request("GET", f"{_node(name)}/identity") as response:
            return parse_identity(await response.text())

    async def add_key(self, name: str, key: NewKey) -> Identity:
        body = await self._new_key(key)
        async with self._request("POST", f"{_node(name)}/keys", body) as response:
            return parse_identity(await response.text())

    async def replace_node(self, name: str, key: NewKey) -> Node:
        return await self._call(Node, "POST", f"{_node(name)}/replace", await self._new_key(key))

    async def rotate(self, names: Sequence[str], *, erase_now: bool = False) -> list[Rotation]:
        await self._require_forward_secrecy()
        asked = RotationRequest(tuple(names), erase_now=erase_now)
        return await self._call(list[Rotation], "POST", "rotate", to_json(asked)) if names else []

    async def rotate_all(self, *, erase_now: bool = False) -> list[Rotation]:
        await self._require_forward_secrecy()
        asked = RotationRequest(all=True, erase_now=erase_now)
        return await self._call(list[Rotation], "POST", "rotate", to_json(asked))

    async def admit_node(self, name: str) -> Node:
        await self._require_forward_secrecy()
        return await self._call(Node, "POST", f"{_node(name)}/admit")

    async def knows_forward_secrecy(self) -> bool:
        return await self._has("forward_secret")

    async def knows_updates(self) -> bool:
        return await self._has("updates")

    async def start_update(
        self,
        names: Sequence[str],
        images: Sequence[ImageFile],
        schema: Schema | None = None,
        mtu: int | None = None,
    ) -> Update:
        check_update_names(names)
        check_image_limits(images)
        await self._require_updates()
        asked = json.dumps(to_json(UpdateRequest(tuple(names), tuple(images), schema, mtu)))
        return await self._call(Update, "POST", "updates", io.BytesIO(asked.encode()))

    async def list_updates(self) -> list[Update]:
        return await self._call_on_updates(list[Update], "GET", "updates")

    async def show_update(self, update_id: int, limit: int | None = None) -> Update:
        return await self._call_on_updates(Update, "GET", f"updates/{update_id}", {"limit": limit})

    async def cancel_update(self, update_id: int) -> Update:
        return await self._call_on_updates(Update, "POST", f"updates/{update_id}/cancel")

    async def knows_notes(self) -> bool:
        return await self._has("notes")

    async def rename_node(self, name: str, new_name: str) -> Node:
        await self._require_notes()
        return await self._call(Node, "POST", f"{_node(name)}/rename", {"name": new_name})

    async def set_note(self, name: str, note: str) -> Node:
        await self._require_notes()
        return await self._put_note(name, check_note(note))

    async def remove_node(self, name: str) -> None:
        async with self._request("DELETE", _node(name)):
            pass

    async def set_schema(self, name: str, schema: Schema | None, correct: bool = False) -> Node:
        method, body = ("DELETE", None) if schema is None else ("PUT", to_json(schema))
        return await self._call(Node, method, f"{_node(name)}/schema", body, {"correct": correct})

    async def status(self, query: StatusQuery | None = None) -> Overview:
        query = query or StatusQuery()
        wanted = {"node": query.node, "containing": query.containing, "limit": query.limit}
        return await self._call(Overview, "GET", "status", parameters=wanted)

    async def readings(self, query: ReadingQuery) -> list[Reading]:
        return await self._call(list[Reading], "GET", "readings", parameters=_spelled(query))

    async def history(self, query: HistoryQuery) -> History:
        path, wanted = f"{_node(query.node)}/history", _spelled(query) | {"node": None}
        try:
            return await self._call(History, "GET", path, parameters=wanted)
        except NotFound:
            if await self._has("history"):
                raise
        raise UserError(f"The gateway at {self.url} needs an upgrade: it keeps no summaries.")

    async def send(
        self,
        name: str,
        values: Values | bytes,
        lifetime_s: float = COMMAND_LIFETIME_S,
        token: str | None = None,
    ) -> Command:
        if isinstance(values, bytes):
            request = CommandRequest(None, values, lifetime_s, token)
        else:
            request = CommandRequest(values, None, lifetime_s, token)
        return await self._call(Command, "POST", f"{_node(name)}/commands", to_json(request))

    async def command(self, command_id: int) -> Command:
        return await self._call(Command, "GET", f"commands/{command_id}")

    async def borrow_port(self, asked: PortRequest) -> PortLoan:
        try:
            return await self._call(PortLoan, "POST", "ports/borrow", to_json(asked))
        except NotFound:
            raise UserError(
                f"The gateway at {self.url} needs an upgrade to lend a port. "
                "Stop it while you flash, and give its store with --data-dir."
            ) from None

    async def return_port(self, asked: PortRequest) -> None:
        async with self._request("POST", "ports/return", to_json(asked)):
            pass

    async def backup(self, path: Path) -> None:
        with new_private_file(path) as draft, draft.open("wb") as file:
            async with self._request("GET", "backup") as response:
                async for part in response.content.iter_any():
                    file.write(part)
        if receipt := response.headers.get(RECEIPT_HEADER):
            # A store on a full disk can still be saved.
            with suppress(StoreError):
                async with self._request("POST", "backup", to_json(BackupReceipt(receipt))):
                    pass

    async def add_token(self, name: str, role: str) -> str:
        await self._require_access()
        asked = to_json(NewToken(name, as_role(role)))
        return (await self._call(IssuedToken, "POST", "tokens", asked)).token

    async def list_tokens(self) -> list[Token]:
        await self._require_access()
        return await self._call(list[Token], "GET", "tokens")

    async def revoke_token(self, name: str) -> None:
        await self._require_access()
        async with self._request("DELETE", _named("token", name)):
            pass

    async def audit(self, query: AuditQuery) -> list[AuditEntry]:
        await self._require_access()
        return await self._call(list[AuditEntry], "GET", "audit", parameters=_spelled(query))

    async def close(self) -> None:
        await self._session.close()

    async def _has(self, feature: str) -> bool:
        try:
            return feature in await self._call(list[str], "GET", "features")
        except NotFound:
            return False

    async def _require_access(self) -> None:
        if not await self._has("access"):
            raise UserError(
                f"The gateway at {self.url} needs an upgrade: it knows neither named tokens nor "
                "an audit log."
            )

    async def _add_and_then_note(self, new: Sequence[NewNode]) -> list[Node]:
        """For a list that only its notes make too large for one request."""
        notes = [check_note(node.note) for node in new]
        added = await self.add_nodes([replace(node, note="") for node in new])
        return [
            await self._put_note(node.name, note) if note else node
            for node, note in zip(added, notes, strict=True)
        ]

    async def _put_note(self, name: str, note: str) -> Node:
        return await self._call(Node, "PUT", f"{_node(name)}/note", {"note": note})

    async def _require_notes(self) -> None:
        if not await self.knows_notes():
            raise UserError(
                f"The gateway at {self.url} needs an upgrade: it can neither keep notes nor "
                "rename a node."
            )

    async def _require_updates(self) -> None:
        if not await self.knows_updates():
            raise UserError(
                f"The gateway at {self.url} needs an upgrade: it knows no firmware updates."
            )

    async def _call_on_updates(
        self, kind: type[T], method: str, path: str, parameters: Mapping[str, object] | None = None
    ) -> T:
        try:
            return await self._call(kind, method, path, parameters=parameters)
        except NotFound:
            await self._require_updates()
            raise

    async def _require_forward_secrecy(self) -> None:
        if not await self.knows_forward_secrecy():
            raise UserError(
                f"The gateway at {self.url} needs an upgrade: it knows neither forward secrecy "
                "nor key rotation."
            )

    async def _new_key(self, key: NewKey) -> dict[str, object]:
        """An older gateway refuses a field that it does not know."""
        body: dict[str, object] = to_json(key)
        if key.forward_secret:
            await self._require_forward_secrecy()
        elif key.forward_secret is None or not await self.knows_forward_secrecy():
            del body["forward_secret"]
        if key.firmware is None or not await self.knows_updates():
            del body["firmware"]
        return body

    async def _call(
        self,
        kind: type[T],
        method: str,
        path: str,
        body: object = None,
        parameters: Mapping[str, object] | None = None,
    ) -> T:
        async with self._request(method, path, body, parameters) as response:
            if response.content_type != "application/json":
                raise UserError(f"{self.url} is not a pagelink gateway.")
            return from_json(kind, await response.read(), strict=False)

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        body: object = None,
        parameters: Mapping[str, object] | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        url = URL(f"{str(self.url).rstrip('/')}/api/v1/{path}", encoded=True)
        given = {key: str(value) for key, value in _without_nulls(parameters or {}).items()}
        data, value = (body, None) if isinstance(body, io.BytesIO) else (None, body)
        try:
            # A redirect could take the token, or a key, to another host.
            async with self._session.request(
                method, url, params=given, data=data, json=value, allow_redirects=False
            ) as response:
                if response.status >= 300:
                    raise await self._refusal(response)
                yield response
        except aiohttp.ClientConnectorCertificateError as error:
            raise UserError(
                f"Cannot trust {self.url}: {error.certificate_error}. "
                "Give its certificate with --ca-file."
            ) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise UserError(f"Cannot reach the gateway at {self.url}: {cause}.") from None

    async def _refusal(self, response: aiohttp.ClientResponse) -> UserError:
        try:
            body = json.loads(await _read_up_to(response, _REFUSAL_BYTES))
            cause = str(body["error"])
            unfit = [
                UnfitNode(*(printable(str(each[key])) for key in ("node", "code", "reason")))
                for each in body.get("nodes", ())
            ]
        except (ValueError, KeyError, TypeError):
            return UserError(f"{self.url} answered {response.status}. Is it a pagelink gateway?")
        if "code" in body:
            return UpdateRefused(printable(cause), printable(str(body["code"])), unfit)
        return _ERRORS.get(response.status, UserError)(printable(cause))


async def _read_up_to(response: aiohttp.ClientResponse, limit: int) -> bytes:
    try:
        return await response.content.readexactly(limit)
    except asyncio.IncompleteReadError as ended:
        return ended.partial


def _new_node(node: NewNode) -> dict[str, object]:
    body: dict[str, object] = to_json(replace(node, note=as_one_line(node.note)))
    for later_field in ("forward_secret", "note"):
        if not body[later_field]:
            del body[later_field]
    return body


def _without_nulls(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _spelled(query: ReadingQuery | AuditQuery | HistoryQuery) -> dict[str, object]:
    times = {"since": query.since, "until": query.until}
    return asdict(query) | {key: format_time(at) for key, at in times.items() if at is not None}


def _node(name: str) -> str:
    return _named("node", name)


def _named(kind: str, name: str) -> str:
    if not name.strip(" ."):
        raise NotFound(f"There is no {kind} {quoted(name)}.")
    return f"{kind}s/{quote(name, safe='', errors='replace')}"
