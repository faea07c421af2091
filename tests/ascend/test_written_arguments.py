"""`selftest` on the simulators, while another stream reads whatever a primitive says it only reads.

Streams are ordered by what each primitive declares. One that writes an argument which it does not
take as `Array&`, even with the same values, meets that reader, and the simulator objects.
"""

import numpy as np
import pytest

import npsparse as sp
from npsparse._cli.selftest._checks import families, run_check
from npsparse._core import Span

BYTE = np.dtype(np.uint8)
TAKE_NO_ARRAY = {
    *("empty", "borrow", "iota", "describe", "count_devices", "note_exit", "synchronize"),
    *("pool_sizes", "release_cached_memory", "set_pool_limit"),
}


def beside_readers(device, stream, primitive, written):
    """Return `primitive` with one byte of each other array read; the model orders whole blocks."""
    native, still = device._native, (0, 0, 0, 0)

    def call(*arguments):
        with stream:
            for position, span in enumerate(arguments):
                if type(span) is Span and span.size and position not in written:
                    byte = native["empty"](1, BYTE)
                    native["copy"]((1, 1, 1), byte, still, span.view(0, 1, BYTE), still)
        result = primitive(*arguments)
        stream.synchronize()
        return result

    return call


def test_selftest_passes_and_no_primitive_writes_unannounced(simulator, monkeypatch):
    stream = sp.Stream()
    device = stream._home
    unused = {name for name in device.primitives if "stream" not in name and "event" not in name}
    for name in unused:
        wrapper = device.primitives[name]
        call = beside_readers(device, stream, wrapper._native, wrapper._written)
        monkeypatch.setattr(
            wrapper, "_native", lambda *x, name=name, call=call: unused.discard(name) or call(*x)
        )

    results = [run_check(check, simulator) for checks in families() for check in checks]

    assert [f"{result.title}: {result.details}" for result in results if not result.passed] == []
    assert unused <= TAKE_NO_ARRAY


def test_an_unannounced_write_is_caught(simulator):
    array, stream = sp.asarray(np.ones(8, BYTE)), sp.Stream()
    device = stream._home

    def overwrite(span):
        alias = device._native["borrow"](span.address, span.size, BYTE)
        device.adopt(alias, (span.size,)).fill(1)

    with pytest.raises(RuntimeError, match="unordered accesses"):
        beside_readers(device, stream, overwrite, ())(array._storage.span)
        sp.synchronize()
