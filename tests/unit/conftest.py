from contextlib import closing

import pytest

from support.desk import Desk
from support.update_site import Site


@pytest.fixture
def desk(location):
    desk = Desk(location)
    with closing(desk.db):
        yield desk


@pytest.fixture
def node(desk):
    return desk.boot(desk.add_key())


@pytest.fixture
def site(location):
    site = Site(location)
    yield site
    for desk in site.desks:
        desk.db.close()
