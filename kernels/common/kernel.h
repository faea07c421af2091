// The vocabulary of a common kernel: a struct with a `name` and a static `body(i, ...)` that takes
// only pointers and integers. A target supplies NPS_DEVICE (the function marker), NPS_GM (the
// address space of device memory), and load and store for arithmetic types.
#pragma once

#include <cstdint>

#include "kernels/common/fault.h"

#if defined(NPS_ASCEND950)
#include "kernels/ascend950/target.h"
#elif defined(NPS_ASCEND910B)
#include "kernels/ascend910b/target.h"
#else
#include "kernels/cpu/target.h"
#endif

namespace nps {

template <class T>
using In = NPS_GM const T*;

template <class T>
using Out = NPS_GM T*;

#ifndef NPS_ASCEND910B
// Only the 910B leaves one item's accesses to the same bytes unordered; see its target.h.
NPS_DEVICE void finish_accesses() {}
#endif

// Stands between a load from `in` and a store into `out` that may overwrite what it loaded.
template <class T, class U>
NPS_DEVICE void order_if_in_place(In<T> in, Out<U> out) {
    if (reinterpret_cast<In<uint8_t>>(in) == reinterpret_cast<In<uint8_t>>(out)) finish_accesses();
}

// One unsigned compare rejects negative indices too.
NPS_DEVICE bool within(int64_t index, int64_t size) {
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(size);
}

template <class T>
NPS_DEVICE T smaller(T a, T b) {
    return b < a ? b : a;
}

template <class T>
NPS_DEVICE T larger(T a, T b) {
    return a < b ? b : a;
}

// The positions of one row's (or column's) entries.
struct Segment {
    int64_t begin;
    int64_t end;
};

template <class Index>
NPS_DEVICE Segment load_segment(In<Index> indptr, int64_t row) {
    return {load(indptr, row), load(indptr, row + 1)};
}

NPS_DEVICE bool within(Segment segment, int64_t entries) {
    return static_cast<uint64_t>(segment.end) <= static_cast<uint64_t>(entries) &&
           static_cast<uint64_t>(segment.begin) <= static_cast<uint64_t>(segment.end);
}

}  // namespace nps
