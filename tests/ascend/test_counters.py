import operator

import numpy as np
import pytest
import scipy.sparse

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
    with sp.profile() as record:
        matrix @ x
        waits = record.syncs
        assert record.kernels[-1].counts.busiest_core_work > 0
    assert record.syncs == waits
    with pytest.raises(ValueError, match="out of range"):
        sp.synchronize()


def test_cpu_has_no_counts():
    with sp.use_device("cpu"), sp.profile() as record:
        sp.csr_array(np.eye(3)) @ np.ones(3)
    assert {kernel.counts for kernel in record.kernels} == {None}
    assert "bytes to the device" in str(record)
    assert "busiest" not in str(record)


def random_matrix(rng):
    return sp.csr_array(
        scipy.sparse.random_array((600, 500), density=0.05, dtype=np.float32, random_state=rng)
    )


def floats(rng, *shape):
    return sp.asarray(rng.random(shape, np.float32))


ON_THE_VECTOR_UNIT = {
    "spmv": lambda rng: (operator.matmul, random_matrix(rng), floats(rng, 500)),
    "spmm": lambda rng: (operator.matmul, random_matrix(rng), floats(rng, 500, 16)),
    "to_dense": lambda rng: (sp.csr_array.toarray, random_matrix(rng)),
    "to_dense by columns": lambda rng: (sp.csr_array.toarray, random_matrix(rng), "F"),
    "spr": lambda rng: (sp.blas.sspr, 300, 2, floats(rng, 300), floats(rng, 45_150)),
    "strided spr": lambda rng: (sp.blas.sspr, 300, 2, floats(rng, 600), floats(rng, 45_150), -2),
    "map": lambda rng: (operator.mul, floats(rng, 10_000), 3),
}


@pytest.mark.parametrize("simulator", ["sim:910b"], indirect=True)
@pytest.mark.parametrize("operation", ON_THE_VECTOR_UNIT)
def test_the_910b_moves_most_bytes_by_copy_engines(simulator, rng, operation):
    function, *operands = ON_THE_VECTOR_UNIT[operation](rng)
    with sp.profile() as record:
        function(*operands)
    counts = [kernel.counts for kernel in record.kernels if kernel.counts]
    copied, scalar = sum(c.copy_bytes for c in counts), sum(c.scalar_bytes for c in counts)
    assert copied >= 4 * scalar, str(record)
    assert copied > 0
