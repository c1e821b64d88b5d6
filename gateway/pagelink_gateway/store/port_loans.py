"""Who has asked for which serial port, and which gateway has let go of it."""

from ..clock import Moment
from ..errors import UserError
from ..ports import LOAN_S, MAX_LOANS, PortLoan, PortRequest
from . import audit
from .database import Database

_MAX_LENGTH = 512
_RENEWED = "renewed, renewed_steady, renewed_boot"


def borrow(db: Database, asked: PortRequest, now: Moment) -> PortLoan:
    """Starts a loan, or renews it."""
    _check(asked)
    running = loans(db, now)
    for (device,) in db.rows("SELECT device FROM port_loans"):
        if device not in running:
            db.run("DELETE FROM port_loans WHERE device = ?", device)
    if asked.device not in running:
        if len(running) >= MAX_LOANS:
            raise UserError(f"At most {MAX_LOANS} ports are lent at once.")
        db.insert(f"port_loans (device, borrower, {_RENEWED})", [(*_key(asked), *now)])
        audit.record(db, "port", detail=asked.device)
        return PortLoan()
    if not db.run(
        f"UPDATE port_loans SET ({_RENEWED}) = (?, ?, ?) WHERE device = ? AND borrower = ?",
        *(*now, *_key(asked)),
    ):
        raise UserError(
            "Another `pagelink flash` has borrowed that port. "
            f"If it was killed, the port is free within {LOAN_S:g} s."
        )
    return running[asked.device]


def give_back(db: Database, asked: PortRequest) -> None:
    _check(asked)
    db.run("DELETE FROM port_loans WHERE device = ? AND borrower = ?", *_key(asked))


def loans(db: Database, now: Moment) -> dict[str, PortLoan]:
    """Those that have not run out, by device."""
    rows = db.rows(f"SELECT device, gateway, baud, {_RENEWED} FROM port_loans")
    return {
        device: PortLoan(gateway, baud)
        for device, gateway, baud, *renewed in rows
        if now.since(Moment(*renewed)) < LOAN_S
    }


def note_lent(db: Database, device: str, loan: PortLoan) -> None:
    db.run(
        "UPDATE port_loans SET gateway = ?, baud = ? WHERE device = ?",
        *(loan.gateway, loan.baud, device),
    )


def _key(asked: PortRequest) -> tuple[str, str]:
    return asked.device, asked.borrower


def _check(asked: PortRequest) -> None:
    if not all(0 < len(text) <= _MAX_LENGTH and text.isprintable() for text in _key(asked)):
        raise UserError(f"A device and a borrower each have 1 to {_MAX_LENGTH} characters.")
