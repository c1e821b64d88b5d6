"""Taking the benchmark's retained messages off the broker again."""

import logging
from contextlib import closing

from pagelink_gateway.config import MqttConfig
from pagelink_gateway.config.settings import Broker
from pagelink_gateway.location import Location
from pagelink_gateway.mqtt.connection import BrokerError, Connection, Message, tls_context
from pagelink_gateway.mqtt.limits import Limits
from pagelink_gateway.mqtt.refusal_log import RefusalLog
from pagelink_gateway.mqtt.sender import Sender
from pagelink_gateway.mqtt.topics import Topics
from pagelink_gateway.store.opening import open_database

_log = logging.getLogger("pagelink.bench")


async def clear_retained(location: Location, broker: Broker, prefix: str) -> None:
    """Left there, they would slow each later run, and take the broker's memory."""
    with closing(open_database(location)) as db, db.reading() as books:
        topics = [topic for (topic,) in db.rows("SELECT topic FROM retained_topics")]
    config = MqttConfig()
    tls = tls_context(config) if broker.tls else None
    # The will is sent on closing too, and so clears the gateway's own topic.
    will = Message(Topics(prefix).gateway, "", retain=True)
    connection = Connection(config, broker, tls, will, books.id, Limits(qos=0))
    try:
        await connection.open()
        empty = [Message(topic, "", retain=True) for topic in topics]
        await Sender(RefusalLog(str(broker))).send(connection, empty)
        connection.check()
    except BrokerError as error:
        _log.warning("Retained messages may remain under %s/, since %s.", prefix, error)
    finally:
        await connection.close()
