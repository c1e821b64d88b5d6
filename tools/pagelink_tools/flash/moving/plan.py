"""The steps of a move. They touch no chip: bytes go in, and steps come out.

Each layout's journal lies where the other has its log or its slots. The steps are so ordered that
the flash holds the counter and one whole log after any of them, and that no program runs
meanwhile. So a move that was cut short is planned afresh from what it left, in either direction.
"""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pagelink_protocol import slots
from pagelink_protocol.identity import Identity
from pagelink_tools.flash.moving import log_pages, records
from pagelink_tools.flash.steps import VECTORS_BYTES, Erase, Step, Write

_KB = 1024
_STARTS = (0x08000000 + kilobytes * _KB for kilobytes in (0, 16, 32, 48, 64, 128, 256, 384, 512))
SECTORS = tuple(range(start, end) for start, end in pairwise(_STARTS))

_RAM = range(0x20000000, 0x20020001)
_VECTORS = SECTORS[0][:VECTORS_BYTES]
_SIGNER = SECTORS[0][slots.SIGNER_BLOCK_AT :][:4]
_NEVER_LOG = SECTORS[5:7]


@dataclass(frozen=True)
class Places:
    """One layout. Each of `sectors` has a share for the journal, and then one for the keys."""

    sectors: tuple[range, ...]
    share_bytes: int
    log: tuple[range, ...]

    @property
    def journal(self) -> tuple[range, ...]:
        return tuple(sector[: self.share_bytes] for sector in self.sectors)

    @property
    def keys(self) -> tuple[range, ...]:
        return tuple(sector[self.share_bytes : 2 * self.share_bytes] for sector in self.sectors)


PLAIN = Places(SECTORS[5:8], 16 * _KB, SECTORS[1:4])
WITH_BOOTLOADER = Places(SECTORS[1:4], 8 * _KB, (SECTORS[4][: 32 * _KB], SECTORS[7][: 32 * _KB]))

EVERYTHING = (_VECTORS, _SIGNER, *(sector[: 32 * _KB] for sector in SECTORS[1:]))
"""What a `Move` reads."""


@dataclass(frozen=True)
class Contents:
    """What was read from a chip."""

    pieces: Mapping[range, bytes]

    def __getitem__(self, place: range) -> bytes:
        for piece, content in self.pieces.items():
            if piece.start <= place.start and place.stop <= piece.stop:
                return content[place.start - piece.start : place.stop - piece.start]
        raise KeyError(place)


def layout_in_use(chip: Contents) -> Places | None:
    """None for a chip with no program: a new one, or one whose flashing was cut short."""
    if chip[_SIGNER] == b"PLPK":
        return WITH_BOOTLOADER
    stack, entry = struct.unpack("<II", chip[_VECTORS])
    return PLAIN if stack in _RAM and SECTORS[0].start <= entry < SECTORS[-1].stop else None


def is_needed(read: Callable[[Sequence[range]], Contents], target: Places) -> bool:
    """It reads no more than it must, since most chips keep their layout."""
    in_use = layout_in_use(read((_VECTORS, _SIGNER)))
    if in_use or target is WITH_BOOTLOADER:
        return in_use is not target
    headers = [page[: log_pages.HEADER_BYTES] for page in WITH_BOOTLOADER.log]
    chip = read((*WITH_BOOTLOADER.journal, *headers))
    return any(log_pages.page_number(chip[at], len(headers)) is not None for at in headers) or any(
        any(records.counter_records(chip[page], page.start)) for page in WITH_BOOTLOADER.journal
    )


@dataclass(frozen=True)
class Move:
    chip: Contents
    target: Places
    keeps_log: bool = True
    """False if the new program may lie where the target's log would."""

    @cached_property
    def counter(self) -> int | None:
        """A two-way node's limit."""
        return max((each.limit for each in self._two_way_records), default=None)

    @property
    def log(self) -> log_pages.Log | None:
        """As it was found."""
        return self._logs[self._log_source]

    @cached_property
    def kept_log(self) -> log_pages.Log | None:
        if not (self.log and self.keeps_log):
            return None
        if self._log_source is self.target:
            return self.log
        return log_pages.fitted(self.log, len(self.target.log), len(self.target.log[0]))

    @property
    def lost_readings(self) -> int:
        """The undelivered ones that cannot be kept."""
        before, after = (log.undelivered if log else 0 for log in (self.log, self.kept_log))
        return before - after

    def stopping(self) -> list[Step]:
        """Ends the old program. Until then it may write, so read the chip again afterwards."""
        stale = PLAIN if self._log_source is WITH_BOOTLOADER else WITH_BOOTLOADER
        return [*self._voiding(stale), Write(_VECTORS.start, bytes(len(_VECTORS)))]

    def steps(self, identity: Identity | None) -> list[Step]:
        """Leaves all but the counter, the log and this identity's keys to the new program."""
        key_record = self._key_record(identity)
        # The one that holds less of the counter, so that it is never the only one.
        parking, other = sorted(_NEVER_LOG, key=self._copies_of_counter)
        steps = [*self.stopping(), Erase(SECTORS[0]), *self._retiring_one_way_records()]
        steps += [Erase(parking), *self._storing(PLAIN, parking, key_record), Erase(other)]
        steps += self._moving_log()
        if self.target is WITH_BOOTLOADER:
            steps += self._storing(self.target, self.target.sectors[0], key_record)
        return steps

    @cached_property
    def _logs(self) -> dict[Places, log_pages.Log | None]:
        return {
            places: log_pages.read_log([self.chip[page] for page in places.log])
            for places in (PLAIN, WITH_BOOTLOADER)
        }

    @cached_property
    def _log_source(self) -> Places:
        """Of the two that an interrupted move leaves, one is whole and the other its newer part."""

        def size(places: Places) -> tuple[int, bool]:
            log = self._logs[places]
            return len(log.readings) if log else -1, places is self.target

        return layout_in_use(self.chip) or max(self._logs, key=size)

    @cached_property
    def _counter_records(self) -> list[records.CounterRecord]:
        pages = (*PLAIN.journal, *WITH_BOOTLOADER.journal)
        return [
            each for page in pages for each in records.counter_records(self.chip[page], page.start)
        ]

    @property
    def _two_way_records(self) -> list[records.CounterRecord]:
        return [each for each in self._counter_records if each.binding == records.TWO_WAY]

    def _copies_of_counter(self, sector: range) -> int:
        highest = (each for each in self._two_way_records if each.limit == self.counter)
        return sum(each.address in sector for each in highest)

    def _key_record(self, identity: Identity | None) -> bytes | None:
        """Only an identity that is flashed a second time has one."""
        if not (identity and identity.forward_secret):
            return None
        pages = (self.chip[page] for page in (*PLAIN.keys, *WITH_BOOTLOADER.keys))
        found = [each for page in pages for each in records.key_records(page, identity)]
        return max(found)[1] if found else None

    def _storing(self, places: Places, sector: range, key_record: bytes | None) -> Iterator[Step]:
        if self.counter is not None:
            yield Write(sector.start, 2 * records.counter_record(self.counter))
        if key_record:
            yield Write(sector.start + places.share_bytes, key_record)

    def _retiring_one_way_records(self) -> list[Step]:
        """Lowest first, so that an image which is put back finds its true limit or nothing."""
        by_address = sorted(self._counter_records, key=lambda each: each.address)
        successors = {
            low.address: high.address
            for low, high in pairwise(by_address)
            if high.address - low.address < PLAIN.share_bytes
        }
        runs: list[list[int]] = []
        for binding, _, address in sorted(self._counter_records):
            if binding == records.TWO_WAY:
                continue
            if runs and successors.get(runs[-1][1]) == address:
                runs[-1][1] = address
            else:
                runs.append([address, address])
        return [Write(low, bytes(high + records.COUNTER_RECORD_BYTES - low)) for low, high in runs]

    def _moving_log(self) -> Iterator[Step]:
        """It erases the sectors of both logs, but for those of one that stays where it is."""
        other = PLAIN if self.target is WITH_BOOTLOADER else WITH_BOOTLOADER
        if not (self.kept_log and self._log_source is self.target):
            yield from self._voiding(self.target)
            yield from map(Erase, self.target.log)
            if self.kept_log:
                yield from self._writing(self.kept_log)
        yield from self._voiding(other)
        yield from map(Erase, other.log)

    def _writing(self, log: log_pages.Log) -> Iterator[Step]:
        """The newest page counts first, and a page counts only once it has its header."""
        ring, split = self.target.log, log_pages.HEADER_BYTES
        pages = log_pages.pack_log(log, len(ring), len(ring[0]))
        for place, page in reversed(list(zip(ring, pages, strict=False))):
            if page[split:]:
                yield Write(place.start + split, page[split:])
            yield Write(place.start, page[:split])

    def _voiding(self, places: Places) -> list[Step]:
        """Oldest first, and ahead of the erase, which if torn could leave a header."""
        numbers = {
            page.start: log_pages.page_number(self.chip[page], len(places.log))
            for page in places.log
        }
        pages = sorted((number, start) for start, number in numbers.items() if number is not None)
        return [Write(start, bytes(log_pages.LEAD_BYTES)) for _, start in pages]
