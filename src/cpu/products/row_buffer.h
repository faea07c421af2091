#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "src/cpu/kernels/csr.h"

namespace nps {

// Consecutive rows in private memory, few enough to stay in a core's cache. No other thread can
// change them, so what was checked on the way in stays true.
class alignas(64) RowBuffer {
  public:
    // Vector stores may run this many entries past those reserved.
    static constexpr int64_t padding = 16;

    explicit RowBuffer(int64_t value_bytes) : value_bytes_(value_bytes) {}

    // Keeps the first `size` entries.
    void reserve(int64_t entries) {
        if (entries > capacity_) grow(entries);
    }

    // Sets `offsets` to indptr[begin] through indptr[end], checked.
    void read_offsets(const Csr& matrix, int64_t begin, int64_t end);

    // Takes the pattern of rows [begin, end), checked, with columns that must fit int32. Returns
    // the position in the matrix of the first entry.
    int64_t read_pattern(const Csr& matrix, int64_t begin, int64_t end);

    int64_t rows() const { return offsets.size() - 1; }

    template <class T>
    T* values() const {
        return static_cast<T*>(values_);
    }

    std::vector<int64_t> offsets;
    int32_t* columns = nullptr;
    int64_t size = 0;

  private:
    void grow(int64_t entries);

    int64_t value_bytes_;
    int64_t capacity_ = -1;
    void* values_ = nullptr;
    std::shared_ptr<void> memory_;
};

}  // namespace nps
