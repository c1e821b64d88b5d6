"""Which nodes need attention, how pages of them are sorted and searched, and what has changed."""

from random import Random

import pytest

from pagelink_gateway.fleet import ANYTHING, MAX_LISTED_CHANGES, Changes, Sort
from pagelink_gateway.model import NewNode, StatusQuery
from pagelink_gateway.store import backup, commands, indexes, nodes, rotation, status
from pagelink_protocol.channels import encode_values
from pagelink_protocol.firmware_messages import UpdateStatus
from support.fleet_view import FleetView
from support.logging_board import LoggingBoard
from support.updating_node import release

DAY = 86_400


@pytest.fixture
def view(desk):
    return FleetView(desk)


def add(desk, *new):
    listed = [NewNode(each) if isinstance(each, str) else each for each in new]
    return desk.write(nodes.add_all, listed, desk.now)


def reconnect(desk, node):
    node.start_handshake()
    desk.run(node)


def lose_a_reading(desk, node):
    """Leaves a gap, which is the kind of loss that no moment records."""
    for level in (1, 2):
        node.queue(encode_values({2: level}), desk.now, confirmed=False)
        frame = node.poll(desk.now)
    desk.deliver(frame)


def test_names_sort_as_people_expect(desk, view):
    names = ["1", "Apfel", "Äpfel 2", "node-02", "node-2", "Node-3", "node-10", "node-10a", "Zoo"]
    add(desk, *Random(1).sample(names, len(names)))
    assert view.names(sort=Sort.NAME) == view.names() == names
    assert view.names(sort=Sort.NAME, descending=True) == names[::-1]
    assert [node.name for node in desk.overview().nodes] == names
    for sort in Sort:
        pages = [view.names(sort=sort, offset=offset, limit=4) for offset in (0, 4, 8, 12)]
        assert [name for page in pages for name in page] == names


def test_a_search_ignores_case_spaces_and_unicode_form(desk, view):
    add(
        desk,
        NewNode("Küche Süd", node_id=0x1234ABCD, note="100% Straße"),
        NewNode("İzmir 12", node_id=0x55555555),
    )
    for typed in ("küche", " KU\u0308CHE \u00a0 SÜD\t", "\uff2büche", "\u200bKüche"):
        assert view.names(search=typed) == ["Küche Süd"]
        with desk.db.reading() as books:
            found = status.overview(desk.db, books, StatusQuery(containing=typed), desk.moment)
        assert [node.name for node in found.nodes] == ["Küche Süd"]
    for typed in ("strasse", "%", "1234abcd", "34AB"):
        assert view.names(search=typed) == ["Küche Süd"]
    assert view.names(search="izmir") == view.names(search="12") == ["İzmir 12"]
    page = view.page(search="süd 100")
    assert (page.matching, page.total, page.nodes) == (0, 2, ())


def test_the_gravest_concerns_come_first_and_old_ones_lapse(desk, view):
    add(desk, "a-new")
    _, lossy, well = (desk.boot(desk.add_key(name)) for name in ("z-silent", "lossy", "b-well"))
    assert view.attention() == {"a-new": ("never heard",)}
    desk.now += 300
    for node in (lossy, well):
        desk.run(node)
    lose_a_reading(desk, lossy)
    assert list(view.attention().items()) == [
        ("z-silent", ("offline",)),
        ("lossy", ("lost readings",)),
        ("a-new", ("never heard",)),
    ]
    assert view.names(sort=Sort.LOST, descending=True)[0] == "lossy"
    assert view.names(sort=Sort.STATE) == ["z-silent", "a-new", "b-well", "lossy"]
    assert view.names(sort=Sort.LAST_HEARD) == ["z-silent", "b-well", "lossy", "a-new"]
    assert view.names(sort=Sort.LAST_HEARD, descending=True)[2:] == ["z-silent", "a-new"]

    for _ in range(2):
        view.count_losses()
        desk.now += DAY / 2 - 1
        assert view.attention()["lossy"] == ("offline", "lost readings")
    desk.now += 3
    assert view.attention()["lossy"] == ("offline",)
    reconnect(desk, lossy)
    assert "lossy" not in view.attention()
    lose_a_reading(desk, lossy)
    assert view.attention()["lossy"] == ("lost readings",)


def test_a_loss_from_before_the_upgrade_needs_no_attention(desk, view, node):
    lose_a_reading(desk, node)
    desk.write(lambda db, _: db.run("UPDATE activity SET lost_counted = NULL"))
    assert view.attention() == {}
    view.count_losses()
    assert (view.attention(), desk.status.lost) == ({}, 1)
    lose_a_reading(desk, node)
    assert view.attention() == {"shed": ("lost readings",)}


def test_a_rotation_is_stuck_after_an_hour_and_no_longer_once_it_is_done(desk, view):
    identity = desk.add_key(forward_secret=True)
    node = desk.boot(identity)
    desk.write(rotation.start, identity.node_id, False, desk.now)
    desk.now += 3600
    assert view.attention() == {"shed": ("offline",)}
    desk.now += 600
    assert view.attention() == {"shed": ("offline", "rotation stuck")}
    reconnect(desk, node)
    assert view.attention() == {}


def test_a_failed_update_needs_attention_for_a_week(site):
    view = FleetView(site.desk)
    _, crashing = site.connect("barn", "shed")
    crashing.fate = UpdateStatus.CRASHED
    view.changes()
    site.start(release(size=2000), [crashing])
    assert view.changes().updates
    site.finish()
    assert view.attention() == {"shed": ("update failed",)}
    site.start(release(size=2000), site.nodes[:1])
    site.finish()
    assert view.names(sort=Sort.VERSION) == ["shed", "barn"]
    site.desk.now += 6 * DAY
    assert view.attention()["shed"] == ("update failed", "offline")
    site.desk.now += 2 * DAY
    assert view.attention()["shed"] == ("offline",)


def test_each_kind_of_change_is_told_once(desk, view, node):
    shed = Changes(frozenset([desk.status.node_id]))
    add(desk, "barn")
    assert view.changes() == ANYTHING

    def fall_silent():
        desk.now += 211

    for change in (
        lambda: desk.report(node, {0: 1}),
        lambda: desk.queue({"led": True}, lifetime_s=1),
        lambda: desk.write(nodes.set_note, "shed", "damp"),
        fall_silent,
        lambda: desk.write(commands.expire, desk.moment),
        lambda: desk.write(nodes.rename, "shed", "hut"),
        lambda: desk.write(nodes.remove, "hut"),
    ):
        change()
        view.page()
        assert (view.changes(), view.changes()) == (shed, Changes())
    add(desk, *map(str, range(MAX_LISTED_CHANGES + 1)))
    assert view.changes().nodes is None


def test_the_order_of_a_busy_fleet_may_lag_but_what_is_shown_does_not(desk, view, monkeypatch):
    monkeypatch.setattr("pagelink_gateway.store.fleet_index.BUSY_NODES_PER_SECOND", 1)
    a, b = (desk.boot(desk.add_key(name)) for name in "ab")

    def counts():
        return [(node.name, node.readings) for node in view.page(sort=Sort.READINGS).nodes]

    for _ in range(6):
        desk.report(b, {2: 1})
        counts()
    view.changes()
    for _ in range(7):
        desk.report(a, {2: 1})
    assert view.changes().nodes == {a.node_id}
    assert counts() == [("a", 7), ("b", 6)]
    desk.now += 2
    assert counts() == [("b", 6), ("a", 7)]


def test_the_index_agrees_with_the_store_whatever_happens(desk, view, tmp_path):
    random, boards = Random(4), {}
    backup.back_up(desk.db, tmp_path / "backup.db")
    for step in range(90):
        name = random.choice([*boards, None])
        match name and random.randrange(8):
            case None:
                boards[f"n{step}"] = desk.boot(desk.add_key(f"n{step}"))
            case 0:
                boards[f"r{step}"] = boards.pop(name)
                desk.write(nodes.rename, name, f"r{step}")
            case 1:
                desk.write(nodes.remove, name)
                del boards[name]
            case 2:
                desk.now += random.choice([100, 150, DAY])
            case 3:
                desk.write(indexes.catch_up)
                view.count_losses()
            case 4:
                reconnect(desk, boards[name])
                lose_a_reading(desk, boards[name])
            case _:
                reconnect(desk, boards[name])
                desk.report(boards[name], {2: step})
        if step == 40:
            desk.prune(desk.now - 1)
        elif step == 60:
            backup.restore(desk.db, tmp_path / "backup.db")
        elif step == 75:
            desk.wall_offset += 3600
        whole, page = desk.overview(), view.page(sort=Sort.READINGS)
        assert list(page.nodes) == sorted(whole.nodes, key=lambda node: node.readings)
        assert page.states == whole.states
        assert page.needing_attention == sum(bool(node.attention) for node in whole.nodes)


@pytest.mark.parametrize("indexed", [False, True])
def test_the_last_reading_is_the_one_taken_last(desk, indexed):
    board = LoggingBoard(desk)
    board.measure(3)
    board.power_cut(60)
    board.measure(2)
    board.connect()
    if indexed:
        desk.write(indexes.catch_up)
    assert desk.values() == [{"level": level} for level in (3, 4, 0, 1, 2)]
    assert desk.status.last_reading.values == {"level": 4}
    board.power_cut()
    board.connect()
    assert desk.status.last_reading.values == {"level": 4}


def test_metrics_keep_the_numbers_of_earlier_readings(desk, view):
    identity = desk.add_key()
    node, shed = desk.boot(identity), identity.node_id
    assert view.numbers(shed) == {}
    for values in ({0: 215, 3: "text"}, {1: True}, {2: 7}):
        desk.report(node, values)
    assert view.numbers(shed) == {
        shed: {"temperature": (21.5, "Cel"), "led": (1, ""), "level": (7, "%")}
    }
    for level in range(20):
        desk.report(node, {2: level, 1: None})
    assert view.numbers(shed) == {shed: {"temperature": (21.5, "Cel"), "level": (19, "%")}}
    desk.report(desk.boot(identity, counter=1000), {2: 0})
    assert view.numbers(shed) == {shed: {"level": (0, "%")}}
