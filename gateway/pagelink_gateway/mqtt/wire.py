"""The thread that owns the broker's socket, which paho's packets share with batches of messages."""

import selectors
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client

from .packets import Batch, MalformedPacket, split

_READ_BYTES = 65_536
_KEEPALIVE_CHECK_S = 0.25
_REST_S = 0.0002
_MANY_MESSAGES = 5
_NOT_NOW = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class _Buffers:
    """What paho has in place of its socket."""

    def __init__(self) -> None:
        self.incoming, self.outgoing = bytearray(), bytearray()
        self.ended = self.closed = False

    def recv(self, most: int) -> bytes:
        if not self.incoming and not self.ended:
            raise BlockingIOError
        taken = bytes(self.incoming[:most])
        del self.incoming[:most]
        return taken

    def send(self, data: bytes) -> int:
        self.outgoing += data
        return len(data)

    def setblocking(self, _: bool) -> None:
        pass

    def close(self) -> None:
        self.closed = True


class BufferedClient(Client):
    """It connects as usual, and then leaves `connected` for a `Wire` to read and write."""

    connected: socket.socket
    buffers: _Buffers

    def _create_socket(self) -> Any:
        connected: Any = super()._create_socket()
        self.connected, self.buffers = connected, _Buffers()
        # With this callback, a request from another thread only queues its packet.
        self.on_socket_register_write = lambda *_: None
        return self.buffers


class Wire:
    """Runs until paho ends the connection. The callbacks, and paho's, come on its thread."""

    def __init__(
        self, client: BufferedClient, on_done: Callable[[], None], on_end: Callable[[str], None]
    ) -> None:
        self.batch: Batch | None = None
        """Set it, and call `wake`. It is None again, before `on_done`, once it is answered."""
        self.verdicts_heard = 0
        self._client, self._socket, self._buffers = client, client.connected, client.buffers
        self._on_done, self._on_end = on_done, on_end
        self._received = bytearray()
        self._socket.setblocking(False)
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._bell, selectors.EVENT_READ)
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._was_stuck = False
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Call it after asking anything of paho, too."""
        with suppress(OSError):
            self._bell_push.send(b"\0")

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        cause = "the connection failed"
        try:
            with self._socket, self._bell, self._bell_push, self._selector:
                with suppress(OSError):
                    self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._serve()
        except MalformedPacket as error:
            cause = str(error)
        finally:
            self._on_end(cause)

    def _serve(self) -> None:
        next_check = 0.0
        while True:
            if (now := time.monotonic()) >= next_check:
                next_check = now + _KEEPALIVE_CHECK_S
                self._client.loop_misc()
            sent, answers_due = self._gather()
            self._write()
            if self._buffers.closed:
                return
            if answers_due:
                if sent >= _MANY_MESSAGES:
                    # Waking for each answer would cost several times as much as its message.
                    time.sleep(_REST_S)
                if sent and self._read():
                    continue
                self._hasten_answers()
            self._wait()

    def _gather(self) -> tuple[int, bool]:
        """Returns how many messages it has put out, and whether any wait for an answer."""
        if self._client.want_write():
            self._client.loop_write()
        if (batch := self.batch) is None or self._buffers.closed:
            return 0, False
        due = batch.take_due()
        self._buffers.outgoing += b"".join(due)
        if done := batch.done:
            self.batch = None
            self._on_done()
        return len(due), not done

    def _write(self) -> None:
        if not (outgoing := self._buffers.outgoing):
            return
        try:
            del outgoing[: self._socket.send(outgoing)]
        except _NOT_NOW:
            pass
        except OSError:
            # The broker's last words may still be there to read, and then the read fails too.
            outgoing.clear()
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_WR)

    def _hasten_answers(self) -> None:
        """Mosquitto holds answers back until TCP acknowledges its last, which can take 40 ms."""
        if sys.platform == "linux":
            with suppress(OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _wait(self) -> None:
        if (stuck := bool(self._buffers.outgoing)) != self._was_stuck:
            self._was_stuck = stuck
            events = selectors.EVENT_READ | (selectors.EVENT_WRITE if stuck else 0)
            self._selector.modify(self._socket, events)
        for key, _ in self._selector.select(_KEEPALIVE_CHECK_S):
            if key.fileobj is self._bell:
                self._bell.recv(_READ_BYTES)
            else:
                self._read()

    def _read(self) -> bool:
        """Returns whether anything had come."""
        before, ended = len(self._received), False
        try:
            # TLS gives one record at a time, and a broker may put each answer in its own.
            while not ended and len(self._received) < before + _READ_BYTES:
                data = self._socket.recv(_READ_BYTES)
                self._received += data
                ended = not data
                if not isinstance(self._socket, ssl.SSLSocket):
                    break
        except _NOT_NOW:
            if len(self._received) == before:
                return False
        except OSError:
            ended = True
        verdicts, others = split(self._received)
        if verdicts and (batch := self.batch):
            self.verdicts_heard += len(verdicts)
            batch.note(verdicts)
        for packet in others:
            self._buffers.incoming += packet
            self._client.loop_read()
        if ended:
            self._buffers.ended = True
            self._client.loop_read()
        return True
