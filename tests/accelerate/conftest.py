import pytest

from npsparse._accelerate import patching


@pytest.fixture
def any_size(monkeypatch):
    """Make the accelerator take calls however small."""
    monkeypatch.setattr(patching, "_has_thresholds", False)
