// Adds and multiplies tiles of values whose kind is known only at run time, so that one build of a
// kernel serves them all.
#pragma once

#include "kernels/ascend910b/vector/planar/doubles.h"

namespace nps::vec::planar {

// `counts` are int32. So are `ranks`, whose sum is the greater one; see sums/ranks.h.
enum class Kind : int32_t { floats, counts, ranks, complex, doubles };

class Algebra {
  public:
    // `places` counts to a chunk of doubles.
    __aicore__ Algebra(UnifiedBuffer& ub, Kind kind, const Ints& places)
        : kind_(kind),
          registers_(ub.take<int32_t>(kind == Kind::doubles   ? Doubles::kRegisterWords
                                      : kind == Kind::complex ? 2 * kChunk
                                                              : 0)),
          doubles_(registers_, Mask(ub, kChunk), places) {}

    NPS_DEVICE static int32_t parts_of(Kind kind) { return kind < Kind::complex ? 1 : 2; }

    NPS_DEVICE Kind kind() const { return kind_; }

    // Each word of the value that adds nothing.
    NPS_DEVICE int32_t nothing() const { return kind_ == Kind::ranks ? INT32_MIN : 0; }

    // In both, `to` may be an operand.
    NPS_DEVICE void add(const Planes& to, const Planes& a, const Planes& b, int32_t count) const {
        if (kind_ == Kind::doubles) return in_chunks(false, to, a, b, count);
        if (kind_ == Kind::counts) return plus(to[0], a[0], b[0], count);
        if (kind_ == Kind::ranks) return greatest(to[0], a[0], b[0], count);
        for (int32_t part = 0; part < to.parts; ++part) {
            plus(view<float>(to[part]), view<float>(a[part]), view<float>(b[part]), count);
        }
    }

    NPS_DEVICE void multiply(const Planes& to, const Planes& a, const Planes& b,
                             int32_t count) const {
        if (kind_ != Kind::floats) return in_chunks(true, to, a, b, count);
        times(view<float>(to[0]), view<float>(a[0]), view<float>(b[0]), count);
    }

  private:
    static constexpr int32_t kChunk = Doubles::kChunk;

    NPS_DEVICE void in_chunks(bool multiplies, const Planes& to, const Planes& a, const Planes& b,
                              int32_t count) const {
        for (int32_t done = 0; done < count; done += kChunk) {
            const int32_t size = smaller(count - done, kChunk);
            if (kind_ == Kind::doubles) {
                doubles_.compute(multiplies, to.from(done), a.from(done), b.from(done), size);
            } else {
                multiply_complex(to.from(done), a.from(done), b.from(done), size);
            }
        }
    }

    NPS_DEVICE void multiply_complex(const Planes& to, const Planes& a, const Planes& b,
                                     int32_t count) const {
        const Chains on{count};
        const Ints both_imag = registers_, crossed = registers_[kChunk];
        on(both_imag, a[1]).float_times(b[1]);
        on(crossed, a[0]).float_times(b[1]);
        on(to[1], a[1]).float_times(b[0]);
        on(to[0], a[0]).float_times(b[0]).float_minus(both_imag);
        plus(view<float>(to[1]), view<float>(crossed), view<float>(to[1]), count);
    }

    Kind kind_;
    Ints registers_;
    Doubles doubles_;
};

}  // namespace nps::vec::planar
