import pytest

from npsparse._runtime.devices import find_device


@pytest.fixture
def chip(simulator):
    """The simulated device as the primitives take it."""
    return find_device(simulator)
