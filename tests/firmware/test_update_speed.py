"""The node's part of an update's time, which Renode's clock gives exactly."""

import pytest

from support.signed_images import BOARDS
from support.update_speed import BARE_S, with_an_instant_gateway

LEFT_TO_THE_GATEWAY_S = 0.2


@pytest.mark.parametrize(
    "board", [BOARDS[0], *(pytest.param(name, marks=pytest.mark.campaign) for name in BOARDS[1:])]
)
def test_30_kb_take_less_than_twice_their_bare_time_on_the_wire(board):
    assert BARE_S < with_an_instant_gateway(board).total_s < 2 * BARE_S - LEFT_TO_THE_GATEWAY_S
