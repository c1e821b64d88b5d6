"""A store that is given readings directly, for tests of summaries and plots."""

from pagelink_gateway.clock import Moment
from pagelink_gateway.history import HistoryQuery
from pagelink_gateway.store import history, readings, summarising
from pagelink_gateway.store.payload_formats import put_description
from pagelink_gateway.store.readings import ReadingRow
from pagelink_protocol.channels import Channel, description_hash, encode_description, encode_values
from pagelink_protocol.messages import Content

START = 1_799_971_200
"""A midnight in UTC."""
DAY = 86_400
VOLTS = (Channel("supply", "V", exponent=-1),)


class Sender:
    def __init__(self, desk, name="shed", channels=VOLTS):
        self.desk, self.name = desk, name
        self.node_id = desk.add_key(name).node_id
        self._boots, self._rows = 0, []
        self.restart(channels)

    def restart(self, channels=None, *, described=True):
        self._boots, self.message = self._boots + 1, 0
        if channels is not None:
            self.description = encode_description(channels)
            if described:
                self.describe(self.description)

    def describe(self, description):
        self.desk.write(lambda db, _: put_description(db, self.node_id, description))

    def take(self, time, values, *, received=None, earliest=None):
        """`values` are by channel number, or a Protocol Buffers message's bytes."""
        content, payload = Content.PROTOBUF, values
        if not isinstance(values, bytes):
            content, payload = Content.CHANNELS, encode_values(values)
        age_ms = 0 if received is None else round((received - time) * 1000)
        origin = self.node_id, 1, self._boots.to_bytes(8), self.message
        meaning = int(content), payload, description_hash(self.description)
        self._rows.append(
            ReadingRow(*origin, time + age_ms / 1000, age_ms, *meaning, None, earliest)
        )
        self.message += 1

    def deliver(self, now=None):
        rows, self._rows = self._rows, []
        self.desk.write(readings.insert, rows, now or Moment(START, START, "desk/1"))
        return rows


def plot(desk, since=None, until=None, points=500, name="shed"):
    with desk.db.reading() as books:
        query = HistoryQuery(name, since, until, points)
        return history.query(desk.db, books, query, START + 400 * DAY)


def summarise(desk):
    summarising.catch_up(desk.db)
