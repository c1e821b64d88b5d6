"""How many readings are published in one turn.

Only a backlog fills a turn. A channel's state is sent once in each, so long turns catch up sooner.
But results and availability wait for a turn's end, and a crash repeats its readings.
"""

_FEWEST, _MOST = 1000, 10_000
_LONGEST_TURN_S = 3.0


class TurnSize:
    def __init__(self) -> None:
        self.readings = _FEWEST

    def note(self, readings: int, seconds: float) -> None:
        if seconds > _LONGEST_TURN_S:
            self.readings = max(_FEWEST, int(readings * _LONGEST_TURN_S / seconds))
        elif readings == self.readings and seconds < _LONGEST_TURN_S / 2:
            self.readings = min(_MOST, 2 * readings)
