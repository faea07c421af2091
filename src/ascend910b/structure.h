// What the host code of the 910B's structure kernels shares. They count rows and entries in int32,
// and leave larger matrices to the generic steps.
#pragma once

#include <optional>

#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps::vec {

inline bool fits_tiles(int64_t rows, int64_t entries) {
    constexpr int64_t kMost = (1 << 30) - 1024;
    return rows <= kMost && entries <= kMost;
}

inline bool has_kernels(DType value) {
    return value != DType::longdouble && value != DType::clongdouble;
}

// The steps that PieceTiles counts for a row of indices and such values.
inline int64_t piece_weight(DType value) { return 16 / std::min<int64_t>(width_of(value), 4); }

// Makes the private int32 copies of indptr that kernels walk. If one is broken, the fault is
// reported and a flag tells those kernels to do nothing.
class IndptrChecker {
  public:
    explicit IndptrChecker(Device& device);

    Array checked(const Array& indptr, int64_t entries, int64_t base = 0);
    const int32_t* is_broken() const { return flag_.in<int32_t>(); }

    // For kernels that cannot be given the flag. Waits.
    void raise_if_broken() const {
        if (device_.read(flag_, 0) != 0) raise_if(Fault::bad_indptr);
    }

  private:
    Device& device_;
    Array flag_;
};

// Writes each entry's row. `is_broken` is null for an indptr that a kernel made.
void expand_checked(Device& device, const int32_t* is_broken, const Array& indptr, Array out);

// The entries that the cores have counted, or -1 if one gave up. Waits.
int64_t read_total(Device& device, const Array& tallies);

// The arrays in which each core packs its part of a result; see vector/structure/packed.h.
struct PackedParts {
    PackedParts(Device& device, int64_t parts, int64_t rows, int64_t entries, DType index,
                DType value, bool with_second = false);

    // Puts the parts together. Waits, unless the total is `known`. False if a core gave up.
    bool join(Device& device, std::optional<int64_t> known = std::nullopt);

    Array tallies;
    Array indptr;
    Array indices;
    Array data;
    Array second;
};

}  // namespace nps::vec
