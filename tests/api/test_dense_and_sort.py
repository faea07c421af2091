import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALL_DTYPES, CLASS_NAMES, FORMATS, assert_same, ours, sample, whole_values

import npsparse as sp

seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(0, 12), st.integers(0, 12))
index_dtypes = st.sampled_from([np.int32, np.int64])


def arrays_of(matrix, data, base=0):
    if matrix.format == "coo":
        return data, (matrix.row + base, matrix.col + base)
    return data, matrix.indices + base, matrix.indptr + base


def summed(matrix, data):
    entries = matrix.tocoo()
    dense = np.zeros(matrix.shape, data.dtype)
    np.add.at(dense, (entries.row, entries.col), data)
    return dense


@given(
    seed=seeds,
    shape=shapes,
    format=st.sampled_from(FORMATS),
    dtype=st.sampled_from(ALL_DTYPES),
    index=index_dtypes,
    order=st.sampled_from("CF"),
    base=st.integers(0, 1),
    padding=st.sampled_from([None, 0, 3]),
    place=st.sampled_from([np.asarray, sp.asarray]),
)
def test_to_dense(device, seed, shape, format, dtype, index, order, base, padding, place):
    rng = np.random.default_rng(seed)
    pattern = sample(rng, shape, f"{format}_array", index=index)
    data = whole_values(rng, pattern.nnz, dtype)
    want, arrays = summed(pattern, data), arrays_of(pattern, data, base)
    if padding is None:
        got = sp.ops.to_dense(arrays, shape, format, base=base, order=order).get()
        assert got.flags[f"{order}_CONTIGUOUS"]
        assert got.dtype == dtype
        np.testing.assert_array_equal(got, want)
        return
    outer = (shape[0], shape[1] + padding) if order == "C" else (shape[0] + padding, shape[1])
    expected = np.ones(outer, dtype, order)
    expected[: shape[0], : shape[1]] = want
    matrix = getattr(sp, f"{format}_array")(arrays_of(pattern, data), shape)
    for fill in (
        lambda out: sp.ops.to_dense(arrays, shape, format, base=base, out=out).get(),
        lambda out: sp.asnumpy(matrix.toarray(out=out)),
    ):
        whole = place(np.ones(outer, dtype, order))
        out = whole[: shape[0], : shape[1]]
        np.testing.assert_array_equal(fill(out), want)
        np.testing.assert_array_equal(sp.asnumpy(whole), expected)


@pytest.mark.parametrize("name", CLASS_NAMES)
@pytest.mark.parametrize("order", [None, "C", "F"])
def test_toarray_and_todense_follow_scipy(device, rng, name, order):
    a = sample(rng, (5, 7), name)
    assert_same(ours(a).todense(order), a.todense(order))
    assert ours(a).toarray(order).get().strides == a.toarray(order).strides


@pytest.mark.parametrize("name", CLASS_NAMES[::2])
@pytest.mark.parametrize(
    ("dtype", "bits"),
    [
        ("f2", [0x8000, 0x7D01]),
        ("f4", [1 << 31, 0x7FA00001]),
        ("f8", [1 << 63, 0x7FF4000000000001]),
    ],
)
def test_values_move_bit_for_bit(device, name, dtype, bits):
    word = dtype.replace("f", "u")
    a = getattr(sp, name)((np.array(bits, word).view(dtype), ([0, 1], [1, 0])), (2, 2))
    assert a.toarray("C").get().view(word).tolist() == [[0, bits[0]], [bits[1], 0]]


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_duplicates_are_summed_in_stored_order(device, format):
    data = np.array([1e8, 1, -1e8, 1], np.float32)
    indices = (data, [0] * 4, [0, 4]) if format == "csr" else (data, ([0] * 4, [0] * 4))
    assert getattr(sp, f"{format}_array")(indices, (1, 1)).toarray().get().tolist() == [[1]]


@pytest.mark.parametrize(
    "out",
    [np.ones((3, 2)), np.ones((2, 3), np.float32), np.ones((2, 6))[:, ::2], [[1] * 3] * 2],
)
def test_a_wrong_out_is_named_and_untouched(device, out):
    with pytest.raises(ValueError, match="out"):
        sp.csr_array(np.eye(2, 3)).toarray(out=out)
    with pytest.raises(ValueError, match="out"):
        sp.ops.to_dense(([1.0], [0], [0, 1, 1]), (2, 3), "csr", out=out)
    assert np.all(np.asarray(out) == 1)


def test_a_bad_index_leaves_out_untouched(device):
    out = sp.asarray(np.ones((2, 3)))
    with pytest.raises(ValueError, match="out of range"):
        sp.ops.to_dense(([1.0, 2.0], [1, 0], [1, 2, 3]), (2, 3), "csr", base=1, out=out)
    assert (out.get() == 1).all()


def test_the_sorting_example(device):
    indices = np.array([4, 1, 3, 2, 4, 1, 0], np.int32)
    permutation = sp.ops.sort_indices(np.array([0, 3, 4, 6, 7]), indices)
    assert indices.tolist() == [1, 3, 4, 2, 1, 4, 0]
    assert permutation.get().tolist() == [1, 2, 0, 3, 5, 4, 6]


@given(
    seed=seeds,
    lengths=st.lists(st.sampled_from([0, 1, 2, 7, 33, 300]), max_size=8),
    index=index_dtypes,
    base=st.integers(0, 1),
    stride=st.integers(1, 2),
    place=st.sampled_from([np.asarray, sp.asarray]),
)
def test_ops_sort_is_stable(device, seed, lengths, index, base, stride, place):
    indptr = np.cumsum([base, *lengths], dtype=index)
    keys = np.random.default_rng(seed).integers(base, 40, sum(lengths)).astype(index)
    want = np.lexsort((keys, np.repeat(np.arange(len(lengths)), lengths)))
    indices = place(np.repeat(keys, stride))[::stride]
    np.testing.assert_array_equal(sp.ops.sort_indices(indptr, indices, base=base).get(), want)
    np.testing.assert_array_equal(sp.asnumpy(indices), keys[want])


def test_one_long_segment_with_many_ties(device, rng):
    keys = rng.integers(0, 500, 200_000).astype(np.int32)
    permutation = sp.ops.sort_indices(np.array([0, len(keys)]), keys.copy())
    np.testing.assert_array_equal(permutation.get(), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("indptr", [[1, 2], [0, 3], [0, 2, 1], [], [0, 2**40]])
def test_ops_sort_refuses_a_broken_indptr(device, indptr):
    indices = np.array([1, 0], np.int32)
    with pytest.raises(ValueError, match="indptr"):
        sp.ops.sort_indices(np.array(indptr, np.int64), indices)
    assert indices.tolist() == [1, 0]


@given(seed=seeds, shape=shapes, format=st.sampled_from(FORMATS), dtype=st.sampled_from(ALL_DTYPES))
def test_sorting_a_matrix_is_stable_and_summing_keeps_its_value(device, seed, shape, format, dtype):
    rng = np.random.default_rng(seed)
    pattern = sample(rng, shape, f"{format}_array", fill=1.5)
    data = whole_values(rng, pattern.nnz, dtype)
    a = getattr(sp, f"{format}_array")(arrays_of(pattern, data), shape, copy=True)
    row, col = pattern.tocoo().coords
    order = np.lexsort((row, col) if format == "csc" else (col, row))

    copy = a.sorted_indices()
    np.testing.assert_array_equal(a.data.get(), data)
    a.sort_indices()
    for matrix in (a, copy):
        np.testing.assert_array_equal(matrix.data.get(), data[order])
        np.testing.assert_array_equal(matrix.get().tocoo().coords, (row[order], col[order]))
    a.sum_duplicates()
    assert a.has_canonical_format
    assert a.nnz == len(set(zip(row, col, strict=True)))
    np.testing.assert_array_equal(a.toarray().get(), summed(pattern, data))


def test_coo_sorts_shapes_beyond_64_bit_positions(device):
    n = 2**40
    a = sp.coo_array(([1, 2, 3, 4], ([n - 1, 5, n - 1, 5], [7, n - 2, 7, 0])), (n, n))
    a.sort_indices()
    assert a.data.get().tolist() == [4, 2, 1, 3]
    a.sum_duplicates()
    assert a.data.get().tolist() == [4, 2, 4]


def test_out_may_be_the_memory_of_the_values(device):
    a = sp.csr_array(([1.0, 2.0, 3.0, 4.0], [1, 0, 1, 0], [0, 2, 4]))
    assert a.toarray(out=a.data.reshape(2, 2)).tolist() == [[2, 1], [4, 3]]


@pytest.mark.parametrize("base", [0, 1])
def test_to_dense_ignores_a_spare_tail_as_the_constructor_does(device, base):
    arrays = [1.0, 2.0, 3.0], np.array([1, 0, 9]) + base, np.array([0, 1, 2]) + base
    assert sp.ops.to_dense(arrays, (2, 2), "csr", base=base).tolist() == [[0, 1], [2, 0]]
