// The 16-bit floats are storage only in the model, which is stricter than the chip: all arithmetic
// has to widen to float first.
#pragma once

#include <cstdint>

struct half {
    uint16_t bits;
};

struct bfloat16_t {
    uint16_t bits;
};

namespace nps::sim {

float widen(half value);
float widen(bfloat16_t value);

// Both round to nearest, ties to even.
half round_to_half(float value);
bfloat16_t round_to_bfloat16(float value);

}  // namespace nps::sim
