"""Finds out whether a chip needs a move, says what that would cost, and carries it out."""

from collections.abc import Sequence

import click

from pagelink_gateway.errors import UserError
from pagelink_protocol.identity import Identity
from pagelink_tools.build import Firmware
from pagelink_tools.flash.moving import plan
from pagelink_tools.flash.programmers import OpenOcd, Progress
from pagelink_tools.provision.image import Image
from pagelink_tools.release import Release


class Mover:
    """Making it reads the chip and writes nothing."""

    def __init__(
        self, programmer: OpenOcd, program: Firmware | Release, *, discard_readings: bool
    ) -> None:
        self._programmer = programmer
        self._move: plan.Move | None = None
        target = plan.WITH_BOOTLOADER if isinstance(program, Release) else plan.PLAIN
        if not plan.is_needed(self._read, target):
            return
        journal, log = _partitions(program)
        if journal != target.sectors[0].start or log not in ((), target.log):
            click.echo(
                "Warning: this program places its own journal or log, so the counter, the settings "
                "and the backlog that the board has in another layout are not carried over.",
                err=True,
            )
            return
        self._move = plan.Move(self._read(plan.EVERYTHING), target, keeps_log=bool(log))
        _announce(self._move, discard_readings)

    @property
    def is_needed(self) -> bool:
        return self._move is not None

    def move(self, identity: Identity | None, progress: Progress) -> None:
        assert self._move is not None
        log = self._move.kept_log
        if log and identity and log.node_id != identity.node_id:
            click.echo(
                f"Warning: the settings and the backlog are those of node {log.node_id:08x}, so "
                "this node will take the log for empty, and write over it.",
                err=True,
            )
        self._programmer.carry_out(self._move.stopping(), lambda _: None)
        final = plan.Move(self._read(plan.EVERYTHING), self._move.target, self._move.keeps_log)
        self._programmer.carry_out(final.steps(identity), progress)
        self._move = None

    def _read(self, places: Sequence[range]) -> plan.Contents:
        return plan.Contents(dict(zip(places, self._programmer.read(places), strict=True)))


def _partitions(program: Firmware | Release) -> tuple[int, tuple[range, ...]]:
    """Where the journal starts, and the pages of the log, if there is one."""
    if isinstance(program, Release):
        layout = program.manifest.layout
        return layout.journal[0].start, layout.log
    image, page_bytes = Image.load(program.elf, program.hex), len(plan.PLAIN.log[0])
    pages = (image.log[at : at + page_bytes] for at in range(0, len(image.log), page_bytes))
    return image.journal.start, tuple(pages)


def _announce(move: plan.Move, discard_readings: bool) -> None:
    if lost := move.lost_readings:
        cause = "its log is smaller" if move.keeps_log else "this program has no log"
        loss = (
            f"The board holds {lost:,} undelivered reading{'s' * (lost != 1)} that the new layout "
            f"cannot keep, since {cause}."
        )
        if not discard_readings:
            raise UserError(
                f"{loss} Let the node deliver its backlog first, or give --discard-readings. "
                "Nothing was written, and no key was made."
            )
        click.echo(f"Warning: {loss}", err=True)
    if move.log and move.log.has_settings and not move.kept_log:
        click.echo("Warning: this program has no log, so the board loses its settings.", err=True)
    kept = ["the counter"] * (move.counter is not None)
    if move.kept_log:
        kept += ["the settings"] * move.kept_log.has_settings
        if count := move.kept_log.undelivered:
            kept.append(f"{count:,} undelivered reading{'s' * (count != 1)}")
    if kept:
        click.echo(f"The board's flash changes its layout. Carried over: {', '.join(kept)}.")
