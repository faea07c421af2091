// The packed rank-1 update. Column j and column n - 1 - j hold n + 1 elements together, so dealing
// such pairs in turn gives every core the same work.
#pragma once

#include "kernels/ascend950/block.h"
#include "kernels/common/values/by_value.h"
#include "kernels/common/values/values.h"

namespace nps::packed {

template <class T>
struct Vector {
    In<T> x;
    int64_t first;
    int64_t step;
    Shared<T> cache;
    bool is_cached;

    NPS_DEVICE Accumulator<T> operator[](int64_t i) const {
        return widen(is_cached ? load(cache, i) : load(x, first + i * step));
    }
};

// Updates column j from its element `k`, and returns how far past the column this thread got.
template <class T>
NPS_DEVICE int64_t update_column(int64_t n, Accumulator<T> alpha, const Vector<T>& v, Out<T> ap,
                                 bool lower, int64_t j, int64_t k) {
    const int64_t length = lower ? n - j : j + 1;
    const int64_t start = lower ? j * n - j * (j - 1) / 2 : j * (j + 1) / 2;
    const int64_t first_row = lower ? j : 0;
    // As in the reference BLAS, so that an Inf elsewhere in x leaves this column alone.
    const bool skip = is_zero(v[j]);
    const Accumulator<T> factor = multiply(alpha, v[j]);
    for (; k < length; k += block_size()) {
        if (skip) continue;
        const Accumulator<T> term = multiply(v[first_row + k], factor);
        store(ap, start + k, narrow<T>(add(widen(load(ap, start + k)), term)));
    }
    return k - length;
}

template <class T>
NPS_THREADS void update_pairs(int64_t n, uint64_t alpha_low, uint64_t alpha_high, In<T> x,
                              int64_t first, int64_t step, Out<T> ap, bool lower, Shared<T> cache,
                              bool is_cached) {
    const Accumulator<T> scale = widen(from_arguments<T>(alpha_low, alpha_high));
    if (is_zero(scale)) return;
    if (is_cached) {
        for (int64_t i = thread_rank(); i < n; i += block_size()) {
            store(cache, i, load(x, first + i * step));
        }
        asc_syncthreads();
    }
    const Vector<T> v = {x, first, step, cache, is_cached};
    for (int64_t j = block_rank(); 2 * j < n; j += block_count()) {
        const int64_t k = update_column<T>(n, scale, v, ap, lower, j, thread_rank());
        if (n - 1 - j != j) update_column<T>(n, scale, v, ap, lower, n - 1 - j, k);
    }
}

template <class T>
NPS_ENTRY void update(uint32_t threads, int64_t n, uint64_t alpha_low, uint64_t alpha_high, In<T> x,
                      int64_t first, int64_t step, Out<T> ap, bool lower, bool is_cached) {
    SharedMemory shared;
    asc_vf_call<update_pairs<T>>(dim3(threads), n, alpha_low, alpha_high, x, first, step, ap, lower,
                                 shared.take<T>(is_cached ? n : 0), is_cached);
}

}  // namespace nps::packed
