// What a kernel found wrong with its input. The host turns it into an exception.
#pragma once

#include <cstdint>

namespace nps {

enum class Fault : uint32_t {
    none = 0,
    bad_indptr,     // a segment runs backwards or past the entries
    bad_index,      // a stored index is outside the shape
    bad_selection,  // a position that the caller asked for is outside the array
    changed,        // a second pass disagrees with the first: another thread edited an operand
};

}  // namespace nps
