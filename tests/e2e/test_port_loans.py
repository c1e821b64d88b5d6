"""A gateway keeps off a serial port for just as long as it is lent."""

import os
import pty
from contextlib import closing
from pathlib import Path

import pytest

from pagelink_gateway import clock, ports
from pagelink_gateway.cli.options import Target
from pagelink_gateway.errors import UserError
from pagelink_gateway.operator.local import LocalOperator
from pagelink_gateway.ports import PortRequest, device_id
from pagelink_gateway.store import port_loans
from pagelink_gateway.store.opening import open_database
from pagelink_tools.flash import borrowing
from pagelink_tools.flash.ports import PortInUse, open_port
from support.processes import eventually, status


@pytest.fixture
def port():
    ours, theirs = pty.openpty()
    path = Path(os.ttyname(theirs))
    os.close(theirs)
    yield path
    os.close(ours)


def is_free(port):
    try:
        open_port(port, 9600).close()
    except PortInUse:
        return False
    return True


def link_of(location):
    (gateway,) = status(location)["gateways"]
    return gateway["links"][0]


def test_a_loan_outlasts_a_restart_and_has_one_borrower(location, port, start_gateway):
    gateway = start_gateway(location, "--link", f"{port}?baud=9600", "--name", "barn")
    target = Target(location.data_dir, location.db)
    with borrowing.borrowed(target, port, 9600) as loan:
        assert (loan.gateway, loan.baud, is_free(port)) == ("barn", 9600, True)
        gateway.stop()
        gateway.start()
        assert is_free(port)
        assert "lent" in link_of(location)["detail"]
        with (
            open_port(port, 9600),
            pytest.raises(UserError, match="Another `pagelink flash`"),
            borrowing.borrowed(target, port, 9600),
        ):
            pass
    eventually(lambda: link_of(location)["up"])
    assert not is_free(port)


def test_the_port_comes_back_when_the_borrower_dies(sqlite, port, start_gateway):
    start_gateway(sqlite, "--link", port)
    db, asked = open_database(sqlite), PortRequest(device_id(str(port)), "killed")

    def renew(seconds_ago):
        now = clock.now()
        with db.writing():
            port_loans.borrow(db, asked, now._replace(steady=now.steady - seconds_ago))

    renew(0)
    eventually(lambda: not link_of(sqlite)["up"])
    renew(ports.LOAN_S - 1)
    db.close()
    eventually(lambda: link_of(sqlite)["up"])


def test_no_flashing_starts_under_the_loan_of_one_that_was_killed(sqlite, port, start_gateway):
    start_gateway(sqlite, "--link", port)
    with closing(open_database(sqlite)) as db, db.writing():
        port_loans.borrow(db, PortRequest(device_id(str(port)), "killed"), clock.now())
    eventually(lambda: is_free(port) and not link_of(sqlite)["up"])
    with (
        pytest.raises(UserError, match="Another `pagelink flash`"),
        borrowing.borrowed(Target(sqlite.data_dir), port, 9600),
    ):
        pass


def test_the_loan_of_one_port_leaves_another_free(sqlite, port, start_gateway, monkeypatch):
    start_gateway(sqlite, "--link", port)
    target, (ours, theirs) = Target(sqlite.data_dir), pty.openpty()
    other = Path(os.ttyname(theirs))
    os.close(theirs)
    with open(ours, "rb"), borrowing.borrowed(target, port, 9600):
        eventually(lambda: not link_of(sqlite)["up"])
        monkeypatch.setattr(borrowing, "_PATIENCE_S", 0)
        with borrowing.borrowed(target, other, 9600) as loan:
            assert (loan, is_free(other)) == (None, True)


def test_a_port_that_no_gateway_holds_is_not_lent(sqlite, port, start_gateway, monkeypatch):
    monkeypatch.setattr(borrowing, "_PATIENCE_S", 1.5)
    start_gateway(sqlite, "--link", port.with_name("absent"))
    with (
        open_port(port, 9600),
        pytest.raises(PortInUse, match="serial monitor"),
        borrowing.borrowed(Target(sqlite.data_dir), port, 9600),
    ):
        pass


async def test_what_a_loan_refuses(sqlite):
    async with await LocalOperator.open(sqlite) as operator:
        with pytest.raises(UserError, match="1 to 512 characters"):
            await operator.borrow_port(PortRequest("a\0b", "someone"))
        for number in range(ports.MAX_LOANS):
            await operator.borrow_port(PortRequest(str(number), "someone"))
        with pytest.raises(UserError, match="At most 256"):
            await operator.borrow_port(PortRequest("another", "someone"))
