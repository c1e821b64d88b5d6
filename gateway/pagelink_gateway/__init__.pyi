from .access import AuditEntry, AuditQuery, Token
from .errors import NotFound, StoreError, UpdateRefused, UserError
from .history import History, HistoryQuery
from .location import Location
from .model import (
    Command,
    FirmwareLabel,
    ImageFile,
    NewKey,
    NewNode,
    Node,
    NodeUpdate,
    Reading,
    ReadingQuery,
    Rotation,
    StatusQuery,
    Update,
)
from .operator.interface import Operator
from .operator.local import LocalOperator
from .operator.remote import RemoteOperator
from .runtime.gateway import Gateway

__all__ = [
    "AuditEntry",
    "AuditQuery",
    "Command",
    "FirmwareLabel",
    "Gateway",
    "History",
    "HistoryQuery",
    "ImageFile",
    "LocalOperator",
    "Location",
    "NewKey",
    "NewNode",
    "Node",
    "NodeUpdate",
    "NotFound",
    "Operator",
    "Reading",
    "ReadingQuery",
    "RemoteOperator",
    "Rotation",
    "StatusQuery",
    "StoreError",
    "Token",
    "Update",
    "UpdateRefused",
    "UserError",
]
