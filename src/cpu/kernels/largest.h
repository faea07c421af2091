// What host code asks of the kernel that finds a row's largest values.
#pragma once

#include <cstdint>
#include <memory>

#include "src/backend/array.h"
#include "src/cpu/isa.h"

namespace nps {

// One thread's scratch memory and kernel.
class LargestFinder {
  public:
    // Rising, and valid until the next row.
    struct Positions {
        const int32_t* at;
        int64_t count;
    };

    virtual ~LargestFinder() = default;

    // `size` fits int32.
    virtual Positions find(const void* values, int64_t size) = 0;
};

// Of equal values the first are taken. `threshold` has the values' dtype, and either one element,
// which those taken must exceed, or none, and then NaN is the largest value.
NPS_ISA_ENTRY(std::unique_ptr<LargestFinder> make_largest_finder(int64_t count,
                                                                 const Array& threshold));

}  // namespace nps
