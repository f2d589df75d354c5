import pytest

from game.records.ledger import Ledger
from tests.support.window_driver import WindowDriver


@pytest.fixture
def open_window():
    """Return a factory of WindowDrivers whose initial scene has finished loading."""
    drivers = []

    def create_driver(*arguments, **request_fields):
        drivers.append(WindowDriver(*arguments, **request_fields))
        return drivers[-1].wait_for_tasks()

    yield create_driver
    for driver in drivers:
        driver.close()


@pytest.fixture
def get_stored_results():
    """Return a function that lists the ledger's results, oldest first."""
    return lambda: Ledger().get_results()[::-1]


@pytest.fixture
def optimal_park_keys():
    """Return the key sequence of an optimal game on the classic park level, which scores 21.7."""
    return (
        "down down down down down e right up left e right right right up up z left down down c "
        "right tab down tab down"
    )
