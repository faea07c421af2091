"""The simulator's ACL, through ctypes."""

import ctypes
import importlib.util
import os

CHIP = os.environ.get("STAND_IN_CHIP", "950")
BACKEND = importlib.util.find_spec(f"npsparse._backend_sim{CHIP}")
TO_DEVICE, TO_HOST = 1, 2

library = ctypes.CDLL(BACKEND.origin)
library.aclGetRecentErrMsg.restype = ctypes.c_char_p


def call(name, *arguments):
    """Call an ACL function. Every integer goes as 64 bits, which suits narrower parameters too."""
    words = [ctypes.c_uint64(value) if isinstance(value, int) else value for value in arguments]
    if code := getattr(library, name)(*words):
        raise RuntimeError(f"{name} failed with {code}: {library.aclGetRecentErrMsg().decode()}")


def fetch(name, *arguments):
    """Call a function whose first parameter is its result."""
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *arguments)
    return result.value


def calls(name):
    """Return how often anyone has called a function."""
    return library.nps_sim_calls(name.encode())
