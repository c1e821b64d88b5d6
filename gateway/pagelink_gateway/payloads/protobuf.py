"""The user's own Protocol Buffers messages, to and from plain values."""

import json
import math
import struct
from functools import lru_cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, EncodeError, Message

from pagelink_protocol.errors import FormatError

from ..errors import UserError
from ..formats.names import quoted
from ..model import Values
from .command_values import as_boolean, as_bytes, as_number, as_text

MAX_NESTING = 32
_FLOAT = struct.Struct("f")
INTEGERS = (
    FieldDescriptor.CPPTYPE_INT32,
    FieldDescriptor.CPPTYPE_INT64,
    FieldDescriptor.CPPTYPE_UINT32,
    FieldDescriptor.CPPTYPE_UINT64,
)


@lru_cache(maxsize=256)
def message_class(descriptors: bytes, name: str) -> type[Message]:
    pool = descriptor_pool.DescriptorPool()
    try:
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptors).file:
            pool.AddSerializedFile(file.SerializeToString())
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    except (DecodeError, TypeError, ValueError):
        raise UserError("The schema is not a valid set of file descriptors.") from None
    except KeyError:
        raise UserError(f"The schema has no message {quoted(name)}.") from None


def decode_message(kind: type[Message], payload: bytes) -> Values:
    try:
        return _fields(kind.FromString(payload), MAX_NESTING)
    except (DecodeError, UnicodeDecodeError):  # proto2 lets a map's key be any bytes
        raise FormatError(f"the payload is not a {kind.DESCRIPTOR.name} message") from None


def encode_message(kind: type[Message], values: Values) -> bytes:
    message = kind()
    _fill(message, values, MAX_NESTING)
    try:
        return message.SerializeToString()
    except EncodeError as error:
        raise UserError(f"{error}.") from None


def _is_map(field: Any) -> bool:
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def _fields(message: Message, depth: int) -> Values:
    if not depth:
        raise FormatError(f"messages are nested more than {MAX_NESTING} deep")
    values: Values = {}
    field: Any
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if _is_map(field):
            item = field.message_type.fields_by_name["value"]
            values[field.name] = {str(key): _plain(item, value[key], depth) for key in value}
        elif field.is_repeated:
            values[field.name] = [_plain(field, item, depth) for item in value]
        elif not field.has_presence or message.HasField(field.name):
            values[field.name] = _plain(field, value, depth)
    return values


def _plain(field: Any, value: Any, depth: int) -> object:
    if isinstance(value, Message):
        return _fields(value, depth - 1)
    if isinstance(value, bytes):
        return value.hex()
    if field.enum_type is not None and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return _shortest_float(value) if field.type == FieldDescriptor.TYPE_FLOAT else value


def _shortest_float(value: float) -> float:
    """21.3, rather than the 21.299999237060547 that a 32-bit float widens to."""
    for digits in (6, 7, 8):
        short = float(f"{value:.{digits}g}")
        if _FLOAT.pack(short) == _FLOAT.pack(value):
            return short
    return value


def _fill(message: Message, values: Values, depth: int) -> None:
    if not depth:
        raise UserError(f"A command may nest messages at most {MAX_NESTING} deep.")
    fields: Any = message.DESCRIPTOR.fields_by_name
    message.SetInParent()
    for path, value in values.items():
        name, dot, rest = path.partition(".")
        if not name.isidentifier() or name not in fields:
            raise UserError(
                f"{message.DESCRIPTOR.name} has no field {quoted(name)}. "
                f"Its fields: {', '.join(fields)}."
            )
        try:
            _set(message, fields[name], {rest: value} if dot else value, depth - 1)
        except (ValueError, TypeError, OverflowError):
            raise UserError(f"{quoted(name)} cannot hold {quoted(value)}.") from None


def _set(message: Message, field: Any, value: object, depth: int) -> None:
    target = getattr(message, field.name)
    if _is_map(field):
        key_field, item_field = field.message_type.fields
        for key, item in _structure(field, value, dict).items():
            if item_field.message_type is None:
                target[_scalar(key_field, key)] = _scalar(item_field, item)
            else:
                _fill(target[_scalar(key_field, key)], _structure(field, item, dict), depth)
    elif field.is_repeated:
        for item in _structure(field, value, list):
            if field.message_type is None:
                target.append(_scalar(field, item))
            else:
                _fill(target.add(), _structure(field, item, dict), depth)
    elif field.message_type is not None:
        _fill(target, _structure(field, value, dict), depth)
    else:
        setattr(message, field.name, _scalar(field, value))


def _structure(field: Any, value: object, expected: type) -> Any:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, expected):
        example = "[1, 2]" if expected is list else '{"name": 1}'
        raise UserError(f"{quoted(field.name)} takes JSON such as {example}.")
    return value


def _scalar(field: Any, value: object) -> object:
    match field.type:
        case FieldDescriptor.TYPE_BOOL:
            return as_boolean(field.name, value)
        case FieldDescriptor.TYPE_STRING:
            return as_text(field.name, value)
        case FieldDescriptor.TYPE_BYTES:
            return as_bytes(field.name, value)
        case FieldDescriptor.TYPE_FLOAT | FieldDescriptor.TYPE_DOUBLE:
            return float(as_number(field.name, value))
        case FieldDescriptor.TYPE_ENUM:
            for option in field.enum_type.values:
                if str(value).lower() in (option.name.lower(), str(option.number)):
                    return option.number
            options = ", ".join(field.enum_type.values_by_name)
            raise UserError(f"{quoted(field.name)} takes one of {options}, not {quoted(value)}.")
    number = as_number(field.name, value)
    if number != int(number):
        raise UserError(f"{quoted(field.name)} takes a whole number, not {quoted(value)}.")
    return int(number)
