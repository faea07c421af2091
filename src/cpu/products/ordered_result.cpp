#include "src/cpu/products/ordered_result.h"

#include <algorithm>

#include "src/backend/dispatch.h"
#include "src/cpu/memory.h"

namespace nps {
namespace {

// A new array that starts with as much of `old` as fits. Only int32 may change, to int64.
Array resized(const Array& old, int64_t size, DType dtype) {
    Array array = Device().allocate(size, dtype);
    const int64_t width = width_of(dtype);
    parallel_ranges(std::min(size, old.size), [&](int64_t begin, int64_t end) {
        if (dtype == old.dtype) {
            write_out(array, begin, old.in<char>() + begin * width, end - begin);
        } else {
            std::copy(old.in<int32_t>() + begin, old.in<int32_t>() + end,
                      array.out<int64_t>() + begin);
        }
    });
    return array;
}

}  // namespace

OrderedResult::OrderedResult(Format format, std::vector<int64_t> bounds, int workers,
                             int64_t expected_entries)
    : format_(format),
      bounds_(std::move(bounds)),
      workers_(workers),
      sizes_(chunks(), -1),
      starts_(chunks() + 1) {
    indptr_.dtype = indices_.dtype = format.index;
    data_.dtype = format.dtype.value_or(DType::boolean);
    reallocate(expected_entries);
}

void OrderedResult::reallocate(int64_t entries) {
    const DType index = index_dtype_for(indptr_.dtype, entries);
    const int64_t entry_bytes = width_of(index) + (format_.dtype ? width_of(data_.dtype) : 0);
    if (!indptr_.data || index != indptr_.dtype)
        indptr_ = resized(indptr_, bounds_.back() + 1, index);
    try {
        require_host_memory(checked_product(entries, entry_bytes));
        indices_ = resized(indices_, entries, index);
        if (format_.dtype) data_ = resized(data_, entries, data_.dtype);
    } catch (Error& error) {
        if (error.kind != ErrorKind::memory) throw;
        throw host_shortage(checked_product(entries, entry_bytes),
                            " for a product of about " + std::to_string(entries) + " entries");
    }
}

std::unique_ptr<RowBuffer> OrderedResult::take_buffer(int worker) {
    auto& spare = workers_[worker].spare;
    if (spare.empty()) return std::make_unique<RowBuffer>(format_.buffer_value_bytes);
    std::unique_ptr<RowBuffer> rows = std::move(spare.back());
    spare.pop_back();
    return rows;
}

void OrderedResult::submit(Chunk chunk, int worker) {
    int64_t placed;
    {
        const std::lock_guard lock(mutex_);
        sizes_[chunk.number] = chunk.rows->size;
        for (; placed_ < chunks() && sizes_[placed_] >= 0; ++placed_)
            starts_[placed_ + 1] = starts_[placed_] + sizes_[placed_];
        placed = placed_;
    }
    auto& [waiting, spare] = workers_[worker];
    waiting.push_back(std::move(chunk));
    for (; !waiting.empty(); waiting.pop_front()) {
        Chunk& next = waiting.front();
        if (next.number >= placed || starts_[next.number + 1] > indices_.size) break;
        write(next);
        spare.push_back(std::move(next.rows));
    }
}

void OrderedResult::write(const Chunk& chunk) {
    const RowBuffer& rows = *chunk.rows;
    const int64_t start = starts_[chunk.number];
    with_index(indptr_.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        std::transform(rows.offsets.begin() + 1, rows.offsets.end(),
                       indptr_.out<Index>() + bounds_[chunk.number] + 1,
                       [start](int64_t offset) { return start + offset; });
        Index* const indices = indices_.out<Index>() + start;
        if (const int64_t* const labels = format_.labels) {
            std::transform(rows.columns, rows.columns + rows.size, indices,
                           [labels](int32_t column) { return labels[column]; });
        } else if (sizeof(Index) == sizeof(int32_t)) {
            write_out(indices_, start, rows.columns, rows.size);
        } else {
            std::copy_n(rows.columns, rows.size, indices);
        }
    });
    if (format_.dtype) write_out(data_, start, rows.values<char>(), rows.size);
}

CompressedArrays OrderedResult::finish() {
    const int64_t total = starts_.back();
    if (total > indices_.size || total < indices_.size / 2) reallocate(total);
    with_index(indptr_.dtype, [&](auto index) { *indptr_.out<NPS_TYPE(index)>() = 0; });

    std::vector<const Chunk*> left;
    int64_t entries_left = 0;
    for (const Worker& worker : workers_) {
        for (const Chunk& chunk : worker.waiting) {
            left.push_back(&chunk);
            entries_left += chunk.rows->size;
        }
    }
    parallel_chunks(left.size(), workers_for(entries_left),
                    [&](int64_t i, int) { write(*left[i]); });
    return {indptr_, indices_.slice(0, total), format_.dtype ? data_.slice(0, total) : data_};
}

}  // namespace nps
