import numpy as np
import pytest

import npsparse as sp


def test_a_copy_of_a_strided_array_counts_its_loads_and_stores(simulator):
    x = sp.asarray(np.zeros(2 * 10**5, np.float32))
    with sp.profile() as record:
        x[::2].copy()
    (counts,) = (kernel.counts for kernel in record.kernels)
    assert counts.copy_bytes + counts.scalar_bytes >= 8 * 10**5
    assert counts.scalar_bytes <= 8 * 10**5
    assert counts.mean_core_work <= counts.busiest_core_work < 1.5 * counts.mean_core_work


def test_the_cube_moves_each_operand_by_copies(simulator):
    x = sp.asarray(np.ones((16, 16), np.float16))
    with sp.profile() as record:
        sp.blas.linear(x, x)
    counts = record.kernels[0].counts
    assert (counts.copy_bytes, counts.scalar_bytes) == (3 * 512, 0)
    assert counts.busiest_core_work > 10 * counts.mean_core_work
    assert "1,536" in str(record)


def test_reading_counts_is_no_synchronisation_and_loses_no_error(simulator):
    matrix, x = sp.csr_array(np.eye(3, dtype=np.float32)), sp.asarray(np.ones(3, np.float32))
    matrix.indices[1] = 7
    sp.synchronize()
    with sp.profile() as record:
        matrix @ x
        assert record.kernels[-1].counts.busiest_core_work > 0
    assert record.syncs == 0
    with pytest.raises(ValueError, match="out of range"):
        sp.synchronize()


def test_cpu_has_no_counts():
    with sp.use_device("cpu"), sp.profile() as record:
        sp.csr_array(np.eye(3)) @ np.ones(3)
    assert {kernel.counts for kernel in record.kernels} == {None}
    assert "bytes to the device" in str(record)
    assert "busiest" not in str(record)
