import pytest

from game.records.ledger import Ledger


@pytest.fixture
def ledger():
    return Ledger()
