#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/common/fault.h"

namespace nps {

// The Python exception that an Error becomes. `interrupt` means that one is already pending.
enum class ErrorKind : uint8_t { value, index, type, memory, overflow, runtime, interrupt };

struct Error : std::runtime_error {
    Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}
    ErrorKind kind;
};

inline void require(bool holds, const char* message) {
    if (!holds) throw Error(ErrorKind::value, message);
}

inline void raise_if(Fault fault) {
    switch (fault) {
        case Fault::none:
            return;
        case Fault::bad_indptr:
            throw Error(ErrorKind::value,
                        "indptr must not decrease, and must stay within the stored entries");
        case Fault::bad_index:
            throw Error(ErrorKind::value, "a stored index is out of range for the matrix's shape");
        case Fault::bad_selection:
            throw Error(ErrorKind::index, "index out of range");
        case Fault::changed:
            break;
    }
    throw Error(ErrorKind::runtime, "an operand's indices changed while they were being read");
}

inline Error out_of_memory(int64_t bytes, const std::string& device) {
    return {ErrorKind::memory, "cannot allocate " + std::to_string(bytes) + " bytes on " + device};
}

inline int64_t checked_product(int64_t a, int64_t b) {
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product)) {
        throw Error(ErrorKind::memory, "cannot allocate " + std::to_string(a) + " x " +
                                           std::to_string(b) + " items: the size exceeds 64 bits");
    }
    return product;
}

}  // namespace nps
