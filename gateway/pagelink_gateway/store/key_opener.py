"""Decrypting keys for a running gateway, under which the store's key file may change.

The gateway then goes on with the keys that it has, so that it stores every reading of their nodes.
"""

import logging

from ..core.directory import Directory, NodeRecord
from ..formats.names import quoted
from .ciphers import Cipher, DamagedSecret
from .fingerprints import holds

_log = logging.getLogger("pagelink.gateway")


class KeyOpener:
    def __init__(self, cipher: Cipher) -> None:
        self._cipher = cipher
        self._key_file_id = cipher.id
        self._known: dict[int, NodeRecord] = {}
        self._unopened: dict[int, str] = {}

    def notice(self, key_file_id: str) -> None:
        """Call it in each transaction, with the id that the store has then."""
        if key_file_id == self._key_file_id:
            return
        self._key_file_id = key_file_id
        _log.warning(
            "the store's node keys are now %s. This gateway still serves the keys that it has. "
            "To use newer ones, restart it with %s",
            f"encrypted under the key file with id {key_file_id}" if key_file_id else "unencrypted",
            "that file" if key_file_id else "no key file",
        )

    def open(self, node_id: int, stored: bytes) -> bytes | None:
        if self._key_file_id == self._cipher.id:
            try:
                return self._cipher.decrypt_key(node_id, stored)
            except DamagedSecret as error:
                self._unopened[node_id] = str(error)
                return None
        if node := self._known.get(node_id):
            for root in (*(key.root for key in node.keys), *node.retired):
                if holds(stored, root.secret):
                    return root.secret
        self._unopened[node_id] = self._cipher.mismatch(self._key_file_id)
        return None

    def remember(self, directory: Directory) -> None:
        """Only once its transaction is committed, since a revocation in it could be undone."""
        if directory.whole:
            self._known.clear()
        self._known.update(directory.nodes)
        if self._unopened:
            node_id, cause = next(iter(self._unopened.items()))
            node, more = self._known.get(node_id), len(self._unopened) - 1
            _log.error(
                "cannot open a key of %s%s, and drops the frames under it. %s",
                quoted(node.name) if node else "a node",
                f" and of {more:,} more nodes" if more else "",
                cause,
            )
            self._unopened.clear()
