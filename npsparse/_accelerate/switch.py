"""Turning the accelerator on and off."""

import os
import threading
from dataclasses import dataclass, field
from types import ModuleType

from npsparse._accelerate.report import Record
from npsparse._runtime.versions import Self


@dataclass(eq=False)
class _Request:
    enabled: bool
    thread: int = field(default_factory=threading.get_ident)
    is_block: bool = False


# The last one decides. They are kept in a list, not saved and restored, because the blocks of
# several threads end in any order.
_requests: list[_Request] = []
_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(
    before=lambda: _lock.acquire(),
    after_in_parent=lambda: _lock.release(),
    after_in_child=_renew_lock,
)


def _patching() -> ModuleType:
    # Not at the top, so that a program that never accelerates does not load the seams.
    from npsparse._accelerate import patching

    return patching


def _follow_requests() -> None:
    if _requests and _requests[-1].enabled:
        _patching().patch()
    else:
        _patching().unpatch()


class Report(Record):
    """What `accelerate` returns. As a context manager it undoes that call, and stops counting."""

    def __init__(self, enabled: bool) -> None:
        self._request = _Request(enabled)
        with _lock:
            _requests.append(self._request)
            _follow_requests()
            super().__init__(_patching().totals, _patching().changed_seams())

    def __enter__(self) -> Self:
        with _lock:
            if self._request.is_block or self._request not in _requests:
                raise RuntimeError("each `with` block needs its own call of accelerate()")
            self._request.is_block = True
        return self

    def __exit__(self, *exception: object) -> None:
        with _lock:
            at, thread = _requests.index(self._request), self._request.thread
            # The plain calls within the block end with it.
            _requests[at:] = [r for r in _requests[at + 1 :] if r.is_block or r.thread != thread]
            _follow_requests()
            self._close()


def accelerate(enabled: bool = True) -> Report:
    """Make `scipy.sparse`'s own matrices run npsparse's CPU kernels, in the whole process.

    The objects stay SciPy's and NumPy's. A call that is small, or not covered, is left to SciPy.

    Parameters
    ----------
    enabled : bool
        Whether to accelerate from here on.

    Returns
    -------
    report
        Its `accelerated` and `left_to_scipy` are Counters of the calls since, by operation, and it
        prints as a table with seconds and reasons. In a `with` statement it restores the earlier
        setting at the end of the block.

    Raises
    ------
    TypeError
        If `enabled` is not a bool.

    Examples
    --------
    >>> import numpy as np, scipy.sparse, npsparse as sp
    >>> A = scipy.sparse.csr_array(np.ones((500, 500)))
    >>> with sp.accelerate() as report:
    ...     y = A @ np.ones(500)
    >>> report.accelerated
    Counter({'sparse @ vector': 1})
    """
    if enabled not in (True, False):
        raise TypeError(f"accelerate takes True or False, got {enabled!r}")
    return Report(bool(enabled))


def load_ipython_extension(shell: object) -> None:
    accelerate()


def unload_ipython_extension(shell: object) -> None:
    accelerate(False)
