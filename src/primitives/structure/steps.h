// The structure primitives that others build on. npsparse/_primitives/structure.py describes them.
#pragma once

#include <cstdint>

#include "src/backend/array.h"
#include "src/backend/device.h"
#include "src/primitives/compressed.h"

namespace nps {

Array expand_indptr(Device& device, const Array& indptr, int64_t entries);

// For a caller who has counted the zeros, and so need not wait for the result's size.
CompressedArrays drop_zeros(Device& device, const Array& indptr, const Array& indices,
                            const Array& data, int64_t zeros);

CompressedArrays sum_duplicates(Device& device, const Array& indptr, const Array& indices,
                                const Array& data);

// Each backend defines these for itself.

CompressedArrays bucket(Device& device, const Array& keys, const Array& indices, const Array& data,
                        int64_t rows);

CompressedArrays transpose(Device& device, const Array& indptr, const Array& indices,
                           const Array& data, int64_t columns);

void sort_segments(Device& device, const Array& indptr, Array& indices, Array& data, int64_t base);

}  // namespace nps
