// The vector unit works in repeats: up to eight 32-byte blocks of each operand at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "src/sim/tensor/api/arithmetic.h"
#include "src/sim/tensor/scalars.h"
#include "src/sim/timing/constants.h"

namespace nps::sim {

inline constexpr int64_t kRepeatBytes = 256;
inline constexpr int64_t kMostLanes = 128;
inline constexpr int64_t kMostRepeats = 255;

// The widest operand's type decides how many elements a repeat holds.
constexpr int64_t lanes_for(Scalar type) { return kRepeatBytes / width_of(type); }

// The types that the instructions which only move elements take.
void require_movable(Scalar type);

struct Repeat {
    int64_t index;
    int64_t active;  // elements
};

void check_extent(const Extent& extent, int64_t lanes);

template <class Body>
void for_each_repeat(const Extent& extent, int64_t lanes, Body body) {
    check_extent(extent, lanes);
    if (extent.strided) {
        for (int64_t i = 0; i < extent.repeats; ++i) body(Repeat{i, extent.elements});
    } else {
        for (int64_t i = 0; i * lanes < extent.elements; ++i) {
            body(Repeat{i, std::min(lanes, extent.elements - i * lanes)});
        }
    }
}

// One operand of the current instruction, read and written a repeat at a time.
class Operand {
  public:
    Operand(const char* role, const Lanes& layout, const Extent& extent, int64_t lanes);

    // Lets a repeat read what the one before wrote.
    void accumulate() { accumulates_ = true; }

    void load_bytes(Repeat repeat, void* elements) const;
    void store_bytes(Repeat repeat, const void* elements) const;

    template <class Value>
    void load(Repeat repeat, Value* values) const {
        char elements[kRepeatBytes];
        load_bytes(repeat, elements);
        decode(tensor_.type, elements, values, repeat.active);
    }

    template <class Value>
    void store(Repeat repeat, const Value* values) const {
        char elements[kRepeatBytes];
        encode(tensor_.type, values, elements, repeat.active);
        store_bytes(repeat, elements);
    }

    // Within a repeat, a source is either the destination itself or clear of it.
    void require_same_or_apart(Repeat repeat, const Operand& source) const;

    friend void time_repeats(const Extent& extent, int64_t lanes, const Operand* target,
                             std::initializer_list<const Operand*> sources, const Range& least);

  private:
    template <class Visit>
    void for_each_run(Repeat repeat, Visit visit) const;

    // The 32-byte block of UB where a repeat starts.
    int64_t first_block(int64_t repeat) const;

    Local tensor_;
    int64_t width_;
    int64_t block_step_;
    int64_t repeat_step_;
    bool accumulates_ = false;
};

// Gives the current instruction its time: for each repeat `least`, or what the banks of UB need.
void time_repeats(const Extent& extent, int64_t lanes, const Operand* target,
                  std::initializer_list<const Operand*> sources,
                  const Range& least = timing::costs.repeat);

}  // namespace nps::sim
