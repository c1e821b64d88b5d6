"""What a frame says. Channel names are learnt from descriptions that pass by."""

from contextlib import suppress
from typing import Any

from pagelink_gateway.formats.times_and_ids import format_node_id
from pagelink_gateway.payloads.codec import Codec, codec_for
from pagelink_protocol import backlog, batches, messages, notices
from pagelink_protocol.channels import decode_values, description_hash
from pagelink_protocol.errors import FormatError, Refused
from pagelink_protocol.frames import (
    HEADER_LENGTH,
    MIN_FRAME,
    TRAITS,
    UP,
    FrameType,
    Protection,
    direction_of,
    parse_header,
)
from pagelink_protocol.identity import Identity
from pagelink_protocol.key_messages import KeyPart
from pagelink_protocol.keys import HANDSHAKE_LENGTH, counter_of, nonce_of
from pagelink_protocol.sealing import FrameKey

from .entries import Reassembly
from .firmware import FirmwareExplainer
from .overhearing import Overhearer

Fields = dict[str, Any]


def _shown(fields: Fields) -> Fields:
    return {name: v.hex() if isinstance(v, bytes) else v for name, v in fields.items()}


def _notice(frame: bytes, kind: FrameType, sequence: int) -> Fields:
    if len(frame) != MIN_FRAME:
        return {"problem": "malformed"}
    if kind is FrameType.CHALLENGE:
        return {"challenge": sequence}
    if frame == notices.announcement():
        return {"announcement": True}
    return {"token": frame[HEADER_LENGTH:].hex()}


class Explainer:
    def __init__(self, keys: dict[int, list[FrameKey]], identity: Identity | None = None) -> None:
        self._keys = keys
        self._overhearers: dict[int, Overhearer] = {}
        if identity is not None:
            overhearer = self._overhearers[identity.node_id] = Overhearer(identity)
            self._keys = keys | {
                identity.node_id: keys.get(identity.node_id, []) + overhearer.own_keys
            }
        self._last_key: dict[int, int] = {}
        self._parts: dict[int, bytes] = {}
        self._hashes: dict[int, int | None] = {}
        self._logged_hashes: dict[int, int | None] = {}
        self._reassembly = Reassembly()
        self._firmware = FirmwareExplainer()
        self._codecs: dict[int | None, Codec] = {}

    def explain(self, frame: bytes) -> Fields:
        try:
            direction = direction_of(frame) if len(frame) >= HEADER_LENGTH else UP
            kind, node_id, sequence = parse_header(frame, direction)
        except Refused as refused:
            return {"problem": str(refused.reason), "bytes": len(frame)}
        fields: Fields = {
            "node_id": format_node_id(node_id),
            "direction": "up" if direction == UP else "down",
            "type": kind.name,
            "sequence": sequence,
        }
        if TRAITS[kind].protection is Protection.NONE:
            return fields | _notice(frame, kind, sequence)
        if TRAITS[kind].protection is not Protection.HANDSHAKE:
            return fields | self._sealed(frame, kind, node_id, sequence)
        if len(frame) != HANDSHAKE_LENGTH:
            return fields | {"problem": "malformed"}
        if node_id in self._overhearers:
            self._keys[node_id] += self._overhearers[node_id].keys_from(kind, frame)
        counter = {"counter": counter_of(frame)} if kind is FrameType.HELLO else {}
        if kind is FrameType.HELLO and sequence:
            counter["challenge"] = sequence
        return fields | counter | {"nonce": nonce_of(frame).hex()}

    def _sealed(self, frame: bytes, kind: FrameType, node_id: int, sequence: int) -> Fields:
        keys = self._keys.get(node_id, [])
        # Sessions follow each other, so start with the key that served last.
        for step in range(len(keys)):
            index = (self._last_key.get(node_id, 0) + step) % len(keys)
            if (body := keys[index].open(frame)) is not None:
                self._last_key[node_id] = index
                try:
                    message = messages.decode_body(kind, body)
                    readings = self._readings(message, node_id, index, sequence)
                    return self._body(message, node_id) | readings
                except Refused:
                    if kind is FrameType.KEY_PART:
                        return {"problem": "malformed"}
                    return {"problem": "malformed", "plaintext": body.hex()}
        sealed = {"sealed_bytes": len(frame) - HEADER_LENGTH}
        return sealed | {"problem": self._why_shut(node_id)} if self._keys else sealed

    def _why_shut(self, node_id: int) -> str:
        if node_id not in self._overhearers:
            return "opens under no logged key"
        if self._overhearers[node_id].identity.forward_secret:
            return "the session is forward-secret, so only its line in a key log opens it"
        return "opens under no key that the identity and the captured handshakes give"

    def _body(self, message: messages.Message | messages.Refusal, node_id: int) -> Fields:
        fields = _shown(message._asdict() | self._firmware.fields(message, node_id))
        if fields.get("high_water_mark", 0) is None:
            del fields["high_water_mark"]
        match message:
            case backlog.Boot():
                self._logged_hashes[node_id] = message.description_hash
            case messages.State():
                fields["extensions"] = [each.name for each in message.extensions]
                if not message.holds_older_key:
                    del fields["holds_older_key"]
                self._hashes[node_id] = message.description_hash
            case messages.Describe(offset, total, part):
                whole = self._parts[node_id] = self._parts.get(node_id, b"")[:offset] + part
                if len(whole) == total:
                    with suppress(FormatError):
                        codec = self._codecs[description_hash(whole)] = codec_for(whole, None)
                        fields["channels"] = [channel.name for channel in codec.channels]
            case KeyPart():
                del fields["secret"]
            case messages.Refusal():
                fields["refused_readings"] = 1
            case messages.Ack() if message.kind in list(FrameType):
                fields["kind"] = FrameType(message.kind).name
            case (
                messages.Reading()
                | messages.OneWay()
                | messages.Command()
                | messages.TimedCommand()
            ):
                fields |= self._values(self._hashes.get(node_id), message.content, message.payload)
        return fields

    def _readings(
        self, message: messages.Message | messages.Refusal, node_id: int, key: int, sequence: int
    ) -> Fields:
        """What a frame of SPEC section 12 carries or completes."""
        fields, entries = self._reassembly.take((node_id, key), message, sequence)
        logged = isinstance(message, batches.Batch) and message.flags & batches.FROM_BACKLOG
        digest = (self._logged_hashes if logged else self._hashes).get(node_id)
        if entries:
            fields["readings"] = [
                _shown(entry._asdict()) | self._values(digest, entry.content, entry.payload)
                for entry in entries
            ]
        return fields

    def _values(self, digest: int | None, content: int, payload: bytes) -> Fields:
        if content != messages.Content.CHANNELS:
            return {}
        codec = self._codecs.get(digest)
        try:
            if codec is None:
                return {"values": decode_values(payload)}
            return {"values": codec.decode(messages.Content.CHANNELS, payload)[0]}
        except FormatError as error:
            return {"problem": str(error)}
