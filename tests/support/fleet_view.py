"""A gateway's index of the fleet, on a desk's store and in its virtual time."""

from pagelink_gateway.fleet import FleetQuery
from pagelink_gateway.store import loss_dates
from pagelink_gateway.store.fleet_index import FleetIndex


class FleetView:
    def __init__(self, desk):
        self.desk, self.index = desk, FleetIndex()

    def page(self, **query):
        with self.desk.db.reading() as books:
            return self.index.page(self.desk.db, books, FleetQuery(**query), self.desk.moment)

    def names(self, **query):
        return [node.name for node in self.page(**query).nodes]

    def attention(self):
        page = self.page()
        found = {node.name: node.attention for node in page.nodes if node.attention}
        assert page.needing_attention == len(found)
        return found

    def changes(self):
        with self.desk.db.reading() as books:
            return self.index.take_changes(self.desk.db, books, self.desk.moment)

    def numbers(self, *node_ids):
        with self.desk.db.reading() as books:
            return self.index.numbers(self.desk.db, books, node_ids, self.desk.moment)

    def count_losses(self):
        """What a running gateway does every few minutes."""
        counts = self.desk.write(loss_dates.uncounted)
        self.desk.write(loss_dates.record, counts, self.desk.moment.wall)
