// Values of one or two 32-bit words. In UB each word has a plane of its own, so that the vector
// unit can work on the real parts, or on the upper halves of doubles.
#pragma once

#include "kernels/ascend910b/vector/floats.h"

namespace nps::vec::planar {

struct Planes {
    NPS_DEVICE Ints operator[](int32_t part) const { return words[part * pitch]; }
    NPS_DEVICE Planes from(int32_t first) const { return {words[first], pitch, parts}; }

    Ints words;
    int32_t pitch;
    int32_t parts;
};

NPS_DEVICE Planes take_planes(UnifiedBuffer& ub, int32_t count, int32_t parts) {
    return {ub.take<int32_t>(count * parts), count, parts};
}

// Lets all that every pipe was given so far finish, before any of them goes on.
NPS_DEVICE void drain() { AscendC::PipeBarrier<PIPE_ALL>(); }

NPS_DEVICE void fill_planes(const Planes& to, int32_t word, int32_t count) {
    for (int32_t part = 0; part < to.parts; ++part) fill(to[part], word, count);
}

NPS_DEVICE void copy_planes(const Planes& to, const Planes& from, int32_t count) {
    for (int32_t part = 0; part < to.parts; ++part) copy(to[part], from[part], count);
}

NPS_DEVICE void gather_planes(const Planes& to, const Planes& from, const Ints& places,
                              int32_t count, uint32_t base = 0) {
    for (int32_t part = 0; part < to.parts; ++part)
        gather(to[part], from[part], places, count, base);
}

// In global memory, planes start `pitch` words apart.
NPS_DEVICE void copy_planes_in(const Planes& to, In<int32_t> from, int64_t pitch, int32_t count) {
    for (int32_t part = 0; part < to.parts; ++part) {
        copy_in<int32_t>(to[part], from + part * pitch, count);
    }
}

NPS_DEVICE void copy_planes_out(Out<int32_t> to, int64_t pitch, const Planes& from, int32_t count) {
    for (int32_t part = 0; part < from.parts; ++part) {
        copy_out<int32_t>(to + part * pitch, from[part], count);
    }
}

// Moves values between planes and an array in global memory, where a value's words are adjacent.
// Values of two words pass through `staging`.
class Weaver {
  public:
    __aicore__ Weaver(UnifiedBuffer& ub, int32_t parts)
        : parts_(parts), sources_(ub.take<int32_t>(parts == 2 ? 2 * kChunk : 0)) {}

    NPS_DEVICE void read(const Planes& to, In<int32_t> from, const Ints& staging,
                         int32_t count) const {
        drain();
        copy_in<int32_t>(parts_ == 1 ? to[0] : staging, from, count * parts_);
        order<Event::MTE2_V>();
        if (parts_ == 2)
            split_planes(view<float>(to[0]), to.pitch, view<float>(staging), 2 * count);
    }

    // `places` counts to at least 2 * kChunk. The caller drains before it reuses the tiles.
    NPS_DEVICE void write(Out<int32_t> to, const Planes& from, const Ints& staging,
                          const Ints& places, int32_t count) const {
        if (parts_ == 2) weave(staging, from, places, count);
        order<Event::V_MTE3>();
        copy_out<int32_t>(to, parts_ == 1 ? from[0] : staging, count * parts_);
    }

  private:
    static constexpr int32_t kChunk = 128;

    NPS_DEVICE void weave(const Ints& to, const Planes& from, const Ints& places,
                          int32_t count) const {
        const int32_t words = 2 * smaller(count, kChunk);
        bit_field(to, places, 2, 1, words);
        times_scalar(to, to, 4 * from.pitch, words);
        shift_right(sources_, places, 3, words);
        shift_left(sources_, sources_, 2, words);
        plus(sources_, sources_, to, words);
        for (int32_t done = 0; done < count; done += kChunk) {
            gather(to[2 * done], from.words, sources_, 2 * smaller(count - done, kChunk), 4 * done);
        }
    }

    int32_t parts_;
    Ints sources_;
};

}  // namespace nps::vec::planar
