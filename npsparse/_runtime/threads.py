"""How many threads `cpu` uses: at the start, and as the user or threadpoolctl sets it."""

import contextlib
import operator
import os
import warnings
from importlib.metadata import version

from threadpoolctl import LibController, register

from npsparse._runtime.cpu import CPU

MOST_THREADS = 4096


def _from_environment(name: str) -> int | None:
    # OpenMP takes a list, with one count for each level of nesting.
    text = os.environ.get(name, "").partition(",")[0].strip()
    with contextlib.suppress(ValueError):
        if 1 <= int(text) <= MOST_THREADS:
            return int(text)
    if text:
        message = f"{name} must be a whole number from 1 to {MOST_THREADS}; ignoring {text!r}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    return None


def initial_threads(core_quota: int) -> int:
    """Return the count that our own variable gives, else OpenMP's, within the usable cores."""
    usable = min(len(os.sched_getaffinity(0)), core_quota, MOST_THREADS)
    return _from_environment("NPSPARSE_NUM_THREADS") or min(
        _from_environment("OMP_NUM_THREADS") or usable, usable
    )


def get_num_threads() -> int:
    """Return the most threads that an operation on `cpu` uses.

    Returns
    -------
    int
        At first NPSPARSE_NUM_THREADS, else OMP_NUM_THREADS, else the number of usable cores.

    Examples
    --------
    >>> import npsparse as sp
    >>> sp.get_num_threads() >= 1
    True
    """
    return int(CPU.primitives["get_num_threads"]())


def set_num_threads(n: int) -> None:
    """Let operations on `cpu` use up to `n` threads.

    Parameters
    ----------
    n : int
        The count for the whole process. Small inputs stay on the calling thread.

    Raises
    ------
    ValueError
        If `n` is not from 1 to 4096.

    Examples
    --------
    >>> import npsparse as sp
    >>> before = sp.get_num_threads()
    >>> sp.set_num_threads(1)
    >>> sp.get_num_threads()
    1
    >>> sp.set_num_threads(before)
    """
    n = operator.index(n)
    if not 1 <= n <= MOST_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MOST_THREADS}, got {n}")
    CPU.primitives["set_num_threads"](n)


class _Controller(LibController):
    user_api = internal_api = "npsparse"
    filename_prefixes = ("_backend_cpu",)
    check_symbols = ("npsparse_backend",)

    def get_num_threads(self) -> int:
        return get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        set_num_threads(min(max(num_threads, 1), MOST_THREADS))

    def get_version(self) -> str:
        return version("npsparse")


set_num_threads(initial_threads(core_quota=CPU.primitives["system_limits"]("/")[1]))
register(_Controller)
