import pytest


@pytest.fixture(autouse=True)
def _started(started):
    """No test of agents is about a first start."""
