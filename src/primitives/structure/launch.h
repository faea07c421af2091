// What the host code of the structure primitives shares.
#pragma once

#include <cstdint>

#include "src/backend/dispatch.h"
#include "src/primitives/structure/steps.h"

namespace nps {

// A tile starts with two binary searches. A CPU thread wants them to vanish in its work, while an
// Ascend thread wants its neighbours to read the same cache lines.
constexpr int64_t steps_per_tile = Device::is_host ? 1 << 14 : 32;

// Always at least one tile, which checks the ends of indptr and writes the result's first offset.
inline Work tiles_for(int64_t steps) { return {steps / steps_per_tile + 1, steps}; }

// Calls body(Type<Index>, Type<Word>), for kernels that only move values.
template <class Body>
void with_index_and_word(DType index, DType value, Body&& body) {
    with_index(index, [&](auto i) { with_word(value, [&](auto word) { body(i, word); }); });
}

template <class Body>
void with_index_and_ring(DType index, DType value, Body&& body) {
    with_index(index, [&](auto i) { with_ring(value, [&](auto ring) { body(i, ring); }); });
}

// int64 if either is; anything but int32 and int64 is an error.
DType wider_index(DType first, DType second);

// `indices` itself, or a copy widened to `dtype`, which must be at least as wide.
Array as_index(Device& device, const Array& indices, DType dtype);

// An uninitialised compressed matrix.
struct Result {
    Result(Device& device, int64_t rows, int64_t entries, DType index, DType value)
        : indptr(device.allocate(rows + 1, index)),
          indices(device.allocate(entries, index)),
          data(device.allocate(entries, value)) {}

    CompressedArrays arrays() && {
        return {std::move(indptr), std::move(indices), std::move(data)};
    }

    Array indptr;
    Array indices;
    Array data;
};

// The dtype in which values of `dtype` are summed.
constexpr DType accumulator_of(DType dtype) {
    return dtype == DType::float16 || dtype == DType::bfloat16 ? DType::float32 : dtype;
}

// For the rows of a result, whose indptr has one element more.
inline void check_row_count(int64_t rows) {
    require(rows >= 0, "a dimension cannot be negative");
    checked_product(rows, sizeof(int32_t));
}

}  // namespace nps
