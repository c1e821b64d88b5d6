"""The reset token of each node's last session, which only the same gateway may reveal."""

import json
from contextlib import suppress

from ..core.live_session import Address
from ..core.recall import LostSession
from .ciphers import DamagedSecret
from .database import Bookkeeping, Database


def keep(db: Database, books: Bookkeeping, gateway_id: str, session: LostSession) -> None:
    if db.cipher.id != books.key_file_id:
        return  # Without its token, the node only takes longer to notice a restart.
    token = db.cipher.encrypt_token(session.node_id, session.token)
    db.insert(
        "reset_tokens (gateway_id, node_id, token, link, address)",
        [(gateway_id, session.node_id, token, session.link_name, json.dumps(session.address))],
        "ON CONFLICT (node_id, gateway_id) DO UPDATE"
        " SET token = excluded.token, link = excluded.link, address = excluded.address",
    )


def load(db: Database, gateway_id: str) -> list[LostSession]:
    rows = db.rows(
        "SELECT t.node_id, token, link, address FROM reset_tokens t"
        " JOIN nodes n ON n.node_id = t.node_id AND removed = 0"
        " WHERE gateway_id = ? ORDER BY t.node_id",
        gateway_id,
    )
    cipher, sessions = db.key_cipher(), []
    for node_id, stored, link, text in rows:
        with suppress(DamagedSecret):
            token = cipher.decrypt_token(node_id, stored)
            sessions.append(LostSession(node_id, token, link, _address(text)))
    return sessions


def _address(text: str) -> Address:
    address = json.loads(text)
    return None if address is None else tuple(address)
