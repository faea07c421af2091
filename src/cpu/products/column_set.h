#pragma once

#include <cstring>
#include <memory>

#include "src/cpu/memory.h"

namespace nps {

// The columns of one row of a mask, as a byte for each column of the matrix.
class ColumnSet {
  public:
    explicit ColumnSet(int64_t columns) : memory_(allocate_host(columns)) {
        std::memset(memory_.get(), 0, columns);
    }

    const uint8_t* flags() const { return static_cast<uint8_t*>(memory_.get()); }
    void insert(const int32_t* columns, int64_t count) { set(columns, count, 1); }
    void erase(const int32_t* columns, int64_t count) { set(columns, count, 0); }

  private:
    void set(const int32_t* columns, int64_t count, uint8_t flag) {
        auto* const flags = static_cast<uint8_t*>(memory_.get());
        for (int64_t i = 0; i < count; ++i) flags[columns[i]] = flag;
    }

    std::shared_ptr<void> memory_;
};

}  // namespace nps
