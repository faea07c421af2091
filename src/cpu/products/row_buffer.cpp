#include "src/cpu/products/row_buffer.h"

#include <algorithm>
#include <cstring>

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/copy.h"
#include "src/cpu/memory.h"

namespace nps {

void RowBuffer::grow(int64_t entries) {
    // Powers of two, so that the pool has a block of the same size from the last product.
    int64_t slots = 1024;
    while (slots < entries + padding) slots *= 2;
    auto memory = allocate_host(slots * (sizeof(int32_t) + value_bytes_));
    auto* const new_columns = static_cast<int32_t*>(memory.get());
    if (size > 0) {
        std::memcpy(new_columns, columns, size * sizeof(int32_t));
        std::memcpy(new_columns + slots, values_, size * value_bytes_);
    }
    columns = new_columns;
    values_ = new_columns + slots;
    capacity_ = slots - padding;
    memory_ = std::move(memory);
}

void RowBuffer::read_offsets(const Csr& matrix, int64_t begin, int64_t end) {
    offsets.resize(end - begin + 1);
    with_index(matrix.index, [&](auto index) {
        const auto* indptr = static_cast<const NPS_TYPE(index)*>(matrix.indptr);
        std::copy(indptr + begin, indptr + end + 1, offsets.begin());
    });
    const int64_t* const copy = offsets.data();
    uint64_t signs = copy[0];
    for (int64_t row = 0; row < end - begin; ++row)
        signs |= uint64_t(copy[row + 1]) | (uint64_t(copy[row + 1]) - uint64_t(copy[row]));
    if (signs >> 63 || offsets.back() > matrix.entries) raise_if(Fault::bad_indptr);
}

int64_t RowBuffer::read_pattern(const Csr& matrix, int64_t begin, int64_t end) {
    read_offsets(matrix, begin, end);
    const int64_t first = offsets.front();
    for (int64_t& offset : offsets) offset -= first;
    const int64_t count = offsets.back();
    size = 0;
    reserve(count);
    size = count;

    int32_t* const to = columns;
    uint32_t signs = 0;
    if (matrix.index == DType::int32) {
        copy_bytes(to, static_cast<const int32_t*>(matrix.indices) + first,
                   count * sizeof(int32_t));
    } else {
        const auto* from = static_cast<const uint64_t*>(matrix.indices) + first;
        uint64_t all = 0;
        for (int64_t i = 0; i < count; ++i) {
            all |= from[i];
            to[i] = static_cast<int32_t>(from[i]);
        }
        if (all >> 31) raise_if(Fault::bad_index);
    }
    const auto last_column = static_cast<uint32_t>(matrix.columns - 1);
    for (int64_t i = 0; i < count; ++i) signs |= uint32_t(to[i]) | (last_column - uint32_t(to[i]));
    if (signs >> 31) raise_if(Fault::bad_index);
    return first;
}

}  // namespace nps
