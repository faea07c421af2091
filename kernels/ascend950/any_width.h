// Arrays whose elements have a width that is known only at run time. All threads take the same
// branch, which costs them little and spares the build a kernel for each width.
#pragma once

#include "kernels/common/values/values.h"

namespace nps {

// Of int32, or of int64 if it `is_wide`.
struct AnyIndices {
    In<uint8_t> bytes;
    bool is_wide;

    NPS_DEVICE int64_t at(int64_t i) const {
        if (is_wide) return load(reinterpret_cast<In<int64_t>>(bytes), i);
        return load(reinterpret_cast<In<int32_t>>(bytes), i);
    }
};

NPS_DEVICE void store_index(Out<uint8_t> bytes, bool is_wide, int64_t i, int64_t index) {
    if (is_wide) return store(reinterpret_cast<Out<int64_t>>(bytes), i, index);
    store(reinterpret_cast<Out<int32_t>>(bytes), i, static_cast<int32_t>(index));
}

// A key outside [0, limit) is reported, and stands as 0.
struct CheckedKeys {
    AnyIndices keys;
    int64_t limit;
    Out<uint32_t> fault;

    NPS_DEVICE int64_t at(int64_t i) const {
        const int64_t key = keys.at(i);
        if (within(key, limit)) return key;
        report(fault, Fault::bad_index);
        return 0;
    }
};

// Copies elements of `width` bytes from one array to another, or nothing if that is 0.
struct Mover {
    In<uint8_t> source;
    Out<uint8_t> destination;
    int32_t width;

    NPS_DEVICE void move(int64_t from, int64_t to) const {
        if (width == 4) return move_as<uint32_t>(from, to);
        if (width == 8) return move_as<uint64_t>(from, to);
        if (width == 1) return move_as<uint8_t>(from, to);
        if (width == 2) return move_as<uint16_t>(from, to);
        if (width == 16) return move_as<Word128>(from, to);
    }

    template <class Word>
    NPS_DEVICE void move_as(int64_t from, int64_t to) const {
        const Word word = load(reinterpret_cast<In<Word>>(source), from);
        store(reinterpret_cast<Out<Word>>(destination), to, word);
    }
};

}  // namespace nps
