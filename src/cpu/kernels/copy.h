// memcpy, for runs of kilobytes. glibc copies those with `rep movsb`, which on AMD processors can
// be ten times slower than this loop when the two addresses are aligned differently.
#pragma once

#include <cstdint>

#include "kernels/common/kernel.h"

namespace nps {

NPS_DEVICE void copy_bytes(void* to, const void* from, int64_t bytes) {
    constexpr int line = 64;
    const auto copy_line = [=](int64_t at) __attribute__((always_inline)) {
        __builtin_memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, line);
    };
    if (bytes < line) {
        if (bytes > 0) __builtin_memcpy(to, from, bytes);
        return;
    }
    for (int64_t at = 0; at < bytes - line; at += line) {
        copy_line(at);
        asm("");  // or the compiler turns the loop back into memcpy
    }
    copy_line(bytes - line);
}

}  // namespace nps
