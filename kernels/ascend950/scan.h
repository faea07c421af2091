// Exclusive prefix sums. Each block takes one span of the counts; when there are several, a first
// kernel sums each span. Sums are unsigned, so that what a faulty kernel left merely wraps.
#pragma once

#include "kernels/ascend950/block.h"

namespace nps::scan {

// Odd, so that threads which each walk their own run of a tile fall on different banks.
inline constexpr int32_t kPerThread = 7;

template <class Count>
NPS_DEVICE uint64_t block_sum(In<Count> counts, int64_t begin, int64_t end,
                              Shared<uint64_t> scratch) {
    uint64_t sum = 0;
    for (int64_t i = begin + thread_rank(); i < end; i += block_size()) sum += load(counts, i);
    return block_prefix(sum, scratch).total;
}

template <class Count>
NPS_THREADS void sum_span(In<Count> counts, int64_t size, int64_t span, Out<int64_t> span_sums,
                          Shared<uint64_t> scratch) {
    const int64_t begin = block_rank() * span;
    const uint64_t sum = block_sum<Count>(counts, begin, smaller(begin + span, size), scratch);
    if (thread_rank() == 0) store(span_sums, block_rank(), static_cast<int64_t>(sum));
}

template <class Count>
NPS_ENTRY void sum_spans(uint32_t threads, In<Count> counts, int64_t size, int64_t span,
                         Out<int64_t> span_sums) {
    SharedMemory shared;
    asc_vf_call<sum_span<Count>>(dim3(threads), counts, size, span, span_sums,
                                 shared.take<uint64_t>(kWarpSize));
}

template <class Count, class Offset>
NPS_THREADS void scan_span(In<Count> counts, int64_t size, int64_t span, In<int64_t> span_sums,
                           Out<Offset> offsets, Out<int64_t> total, Shared<uint64_t> tile,
                           Shared<uint64_t> scratch) {
    uint64_t carry = block_rank() > 0 ? block_sum<int64_t>(span_sums, 0, block_rank(), scratch) : 0;
    const int64_t end = smaller((block_rank() + 1) * span, size);
    const int32_t capacity = kPerThread * block_size();
    for (int64_t first = block_rank() * span; first < end; first += capacity) {
        const int32_t count = static_cast<int32_t>(smaller<int64_t>(capacity, end - first));
        for (int32_t k = thread_rank(); k < count; k += block_size()) {
            store(tile, k, static_cast<uint64_t>(load(counts, first + k)));
        }
        asc_syncthreads();

        const int32_t run_begin = thread_rank() * kPerThread;
        const int32_t run_end = smaller(run_begin + kPerThread, count);
        uint64_t sum = 0;
        for (int32_t k = run_begin; k < run_end; ++k) sum += load(tile, k);
        const Prefix prefix = block_prefix(sum, scratch);
        sum = carry + prefix.before;
        for (int32_t k = run_begin; k < run_end; ++k) {
            const uint64_t item = load(tile, k);
            store(tile, k, sum);
            sum += item;
        }
        carry += prefix.total;
        asc_syncthreads();

        for (int32_t k = thread_rank(); k < count; k += block_size()) {
            store(offsets, first + k, static_cast<Offset>(load(tile, k)));
        }
    }
    if (block_rank() == block_count() - 1 && thread_rank() == 0) {
        store(offsets, size, static_cast<Offset>(carry));
        store(total, 0, static_cast<int64_t>(carry));
    }
}

template <class Count, class Offset>
NPS_ENTRY void scan_spans(uint32_t threads, In<Count> counts, int64_t size, int64_t span,
                          In<int64_t> span_sums, Out<Offset> offsets, Out<int64_t> total) {
    SharedMemory shared;
    const Shared<uint64_t> tile = shared.take<uint64_t>(kPerThread * threads);
    asc_vf_call<scan_span<Count, Offset>>(dim3(threads), counts, size, span, span_sums, offsets,
                                          total, tile, shared.take<uint64_t>(kWarpSize));
}

}  // namespace nps::scan
