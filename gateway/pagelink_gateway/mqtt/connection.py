"""One connection to the broker. It is never resumed: the store says what to send again."""

import asyncio
import secrets
import ssl
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from ..config import MqttConfig
from ..config.settings import Broker
from ..errors import UserError
from .limits import Limits
from .packets import ACCEPTED as ACCEPTED
from .packets import LAST_PACKET_ID, Batch, encode
from .packets import Message as Message
from .wire import BufferedClient, Wire

_KEEPALIVE_S = 20
_PATIENCE_S = 20.0
_STORE_PROPERTY = "store"

Verdict = str | None
"""`ACCEPTED`, or why the broker refused a message, or None if its fate is not known."""


class Received(NamedTuple):
    topic: str
    payload: bytes
    store: str | None
    """The store whose gateway published it. Only MQTT 5 carries this."""


class BrokerError(Exception):
    """The connection is of no more use. The text says why."""


def tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        if config.cert_file:
            context.load_cert_chain(config.cert_file, config.key_file, password="")
    except OSError as error:
        named = ", ".join(str(f) for f in (config.ca_file, config.cert_file, config.key_file) if f)
        raise UserError(f"Cannot use the MQTT certificates {named}: {error.strerror}.") from None
    return context


class Connection:
    """`on_message` and `on_retained` are called on the thread of its `Wire`."""

    def __init__(
        self,
        config: MqttConfig,
        broker: Broker,
        tls: ssl.SSLContext | None,
        will: Message,
        store_id: str,
        limits: Limits,
    ) -> None:
        self.limits = limits
        """Those that are assumed, until the broker has answered."""
        self.failure: str | None = None
        self.on_message: Callable[[Received], None] = lambda _: None
        self.on_retained: Callable[[Received], None] = lambda _: None
        self._address = broker.address
        self._will = will
        self._changed = threading.Condition()
        self._connected = False
        self._retained_heard = 0
        self._wire: Wire | None = None
        self._answers: dict[int | None, bool] = {}
        # A batch and paho number their packets apart, so they must not be in flight together.
        self._one_at_a_time = threading.RLock()
        self._last_id = 0
        self._signature = b""
        if config.protocol == "5":
            signature = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            signature.UserProperty = (_STORE_PROPERTY, store_id)
            self._signature = signature.pack()  # type: ignore[no-untyped-call]
        # The session is clean, so the broker never delivers a command for a second time.
        client = self._client = BufferedClient(
            CallbackAPIVersion.VERSION2,
            config.client_id or f"pagelink{secrets.token_hex(6)}",
            protocol=MQTTv5 if config.protocol == "5" else MQTTv311,
            reconnect_on_failure=False,
        )
        password = config.password or broker.password
        if username := config.username or broker.username:
            client.username_pw_set(username, password.get_secret_value() if password else None)
        if tls is not None:
            client.tls_set_context(tls)
        client.will_set(will.topic, will.payload, limits.qos, limits.retain)
        client.on_connect = self._on_connect
        client.on_disconnect = self._on_disconnect
        client.on_subscribe = self._on_answer
        client.on_unsubscribe = self._on_answer
        client.on_message = self._on_message

    def check(self) -> None:
        if self.failure is not None:
            raise BrokerError(self.failure)

    def encode(self, messages: Sequence[Message]) -> dict[int, bytes]:
        """The packets, by their ids. These go on rising, so no repeated answer fits a later one."""
        first_id = self._last_id + 1 if self._last_id + len(messages) <= LAST_PACKET_ID else 1
        self._last_id = first_id + len(messages) - 1
        return encode(messages, first_id, self.limits, self._signature)

    async def open(self) -> None:
        await asyncio.to_thread(self._open)

    async def subscribe(self, filters: Sequence[str], qos: int = 1) -> list[str]:
        """Returns the filters that the broker refused."""
        request = partial(self._client.subscribe, qos=min(qos, self.limits.qos))
        return await asyncio.to_thread(self._ask, filters, request)

    async def unsubscribe(self, filters: Sequence[str]) -> None:
        await asyncio.to_thread(self._ask, filters, self._client.unsubscribe)

    async def publish(self, packets: Mapping[int, bytes]) -> tuple[dict[int, str], int]:
        """The verdicts that came, and how many were sent. A lost connection raises nothing."""
        return await asyncio.to_thread(self._publish, packets)

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    def _open(self) -> None:
        try:
            self._client.connect(*self._address, _KEEPALIVE_S)
            with self._changed:
                if self.failure is None:
                    self._wire = Wire(self._client, self._notify, self._fail)
                else:
                    self._client.connected.close()
        except ssl.SSLCertVerificationError as error:
            raise BrokerError(f"its certificate is not trusted: {error.verify_message}") from None
        except OSError as error:
            raise BrokerError(error.strerror or "no answer") from None
        self._wait_until(lambda: self._connected)
        self.check()

    def _ask(self, filters: Sequence[str], request: Callable[[str], Any]) -> list[str]:
        with self._one_at_a_time:
            return [each for each in filters if not self._granted(request(each)[1])]

    def _granted(self, packet_id: int | None) -> bool:
        self._wait_until(lambda: packet_id in self._answers)
        self.check()
        return self._answers.pop(packet_id)

    def _publish(self, packets: Mapping[int, bytes]) -> tuple[dict[int, str], int]:
        batch, wire = Batch(packets, self.limits), self._wire
        with self._one_at_a_time:
            if wire is None or self.failure is not None:
                return {}, 0
            wire.batch = batch
            self._wait_until(lambda: wire.batch is None)
            wire.batch = None
            if self.limits.qos:
                return batch.verdicts.copy(), batch.sent
            # Nothing confirms QoS 0, but an answer to a later packet shows that it arrived.
            try:
                self._ask([f"{self._will.topic}/_"], self._client.unsubscribe)
            except BrokerError:
                return {}, batch.sent
            return dict.fromkeys(packets, ACCEPTED), batch.sent

    def _close(self) -> None:
        farewell = self._connected and self.failure is None
        self._fail("it was closed")
        if self._wire is None:
            return
        if farewell:
            self._client.publish(self._will.topic, self._will.payload, 0, self.limits.retain)
        self._client.disconnect()
        self._wire.wake()
        self._wire.join()

    def _wait_until(self, done: Callable[[], bool]) -> None:
        """Has what was asked for sent first."""
        if (wire := self._wire) is None:
            return
        wire.wake()
        with self._changed:
            while self.failure is None and not done():
                heard = wire.verdicts_heard + self._retained_heard
                woken = self._changed.wait(_PATIENCE_S)
                if not woken and heard == wire.verdicts_heard + self._retained_heard:
                    self._fail("it does not answer")

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _fail(self, cause: str) -> None:
        with self._changed:
            self.failure = self.failure or cause
            self._changed.notify_all()

    def _on_connect(self, _: Client, __: Any, flags: Any, reason: ReasonCode, given: Any) -> None:
        if reason.is_failure:
            self.limits = self.limits.after_refusal(str(reason))
            self._fail(f"it refused the connection: {reason}")
            return
        self.limits = Limits.stated_in(given) if self._signature else self.limits
        with self._changed:
            self._connected = True
            self._changed.notify_all()

    def _on_disconnect(self, _: Client, __: Any, flags: Any, reason: ReasonCode, ___: Any) -> None:
        hint = "" if self._connected else " at once; check mqtts://, the port and mqtt.protocol"
        if flags.is_disconnect_packet_from_server and reason.is_failure:
            hint = f" ({reason})"
        self._fail(f"it closed the connection{hint}")

    def _on_answer(self, _: Client, __: Any, mid: int, reasons: list[ReasonCode], ___: Any) -> None:
        with self._changed:
            self._answers[mid] = not any(reason.is_failure for reason in reasons)
            self._changed.notify_all()

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        store = dict(getattr(message.properties, "UserProperty", ())).get(_STORE_PROPERTY)
        received = Received(message.topic, bytes(message.payload), store)
        if message.retain:
            self._retained_heard += 1
            self.on_retained(received)
        else:
            self.on_message(received)
