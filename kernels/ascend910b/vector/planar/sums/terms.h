// A tile of terms in UB, and the sums of its segments. The order of a sum follows from the
// segment's length alone, and no term of another segment enters it.
#pragma once

#include "kernels/ascend910b/vector/planar/algebra.h"
#include "kernels/ascend910b/vector/planar/searches.h"

namespace nps::vec::planar {

// The terms of a tile, by the words of a value.
inline constexpr int32_t kNarrowTerms = 4032;
inline constexpr int32_t kWideTerms = 2048;

NPS_DEVICE int32_t terms_in_a_tile(int32_t parts) { return parts == 1 ? kNarrowTerms : kWideTerms; }

// Term i is data[i], or 1 without data, times factor i, if there are factors. Those are in planes.
struct TermSource {
    In<int32_t> data;
    In<int32_t> factors;
    int64_t size;
};

// Consecutive terms, for each of `count` segments. Both tiles count in bytes.
struct Stretches {
    Ints ends;
    Ints lengths;
    int32_t count;
};

// Bounds on the number of terms that each of some sums takes.
struct Rounds {
    int32_t least;
    int32_t most;
};

// Scratch, with an element for each sum.
struct Picker {
    Ints places;
    Planes picked;
};

class Terms {
  public:
    // Each plane starts with this many words that hold nothing, for a sum with no further term.
    static constexpr int32_t kLead = 2 * kLanes;

    // `planes_before` more planes of the same pitch go in front of the spare ones.
    __aicore__ Terms(UnifiedBuffer& ub, Kind kind, int32_t planes_before = 0)
        : parts(Algebra::parts_of(kind)),
          tile(terms_in_a_tile(parts)),
          places(take_places(ub, tile + kLanes)),
          algebra(ub, kind, places),
          extremes(ub),
          weaver_(ub, parts),
          values_(take_planes(ub, kLead + tile, parts)),
          before_(take_planes(ub, kLead + tile, planes_before + parts)),
          spare_(before_.from(planes_before * before_.pitch)) {
        spare_.parts = parts;
    }

    NPS_DEVICE Planes values() const { return values_.from(kLead); }
    NPS_DEVICE Planes spare() const { return spare_.from(kLead); }
    NPS_DEVICE Planes before_and_spare() const { return before_.from(kLead); }

    // For values whose words are adjacent. Both use the spare planes.
    NPS_DEVICE void read(const Planes& to, In<int32_t> from, int64_t first, int32_t count) const {
        weaver_.read(to, from + first * parts, spare_.words, count);
    }

    NPS_DEVICE void write(Out<int32_t> to, int64_t first, const Planes& from, int32_t count) const {
        weaver_.write(to + first * parts, from, spare_.words, places, count);
        drain();
    }

    NPS_DEVICE void load(const TermSource& source, int64_t first, int32_t count) const {
        if (source.data == nullptr) return fill_planes(values(), 1, count);
        read(values(), source.data, first, count);
        if (source.factors == nullptr) return;
        if (parts == 1 && source.factors == source.data)
            return algebra.multiply(values(), values(), values(), count);
        if (parts > 1) order<Event::V_MTE2>();
        copy_planes_in(spare(), source.factors + first, source.size, count);
        order<Event::MTE2_V>();
        algebra.multiply(values(), values(), spare(), count);
    }

    NPS_DEVICE void clear(const Planes& sums, int32_t count) const {
        fill_planes(sums, algebra.nothing(), count);
    }

    // Leaves the sum of all `count` in the first of `terms`, by halves.
    NPS_DEVICE void add_all(const Planes& terms, int32_t count) const {
        while (count > 1) {
            const int32_t half = round_up((count + 1) / 2, count > kBlock ? kBlock : 1);
            if (half < kBlock) gather_planes(spare(), terms, places, count - half, 4 * half);
            algebra.add(terms, terms, half < kBlock ? spare() : terms.from(half), count - half);
            count = half;
        }
    }

    // Adds to each sum the term at byte `start` of the tile, and those every `step` bytes on that
    // are before its `end`. Changes both tiles. The rounds span at most kLead terms.
    NPS_DEVICE void add_in_order(const Planes& sums, const Ints& starts, const Ints& ends,
                                 int32_t count, int32_t step, Rounds rounds,
                                 const Picker& picker) const {
        const Chains on{count};
        const Ints shortfalls = ends;
        clear(values_, kLead);
        minus(shortfalls, starts, ends, count);
        on(starts).plus(4 * kLead);
        for (int32_t round = 0; round < rounds.most; ++round) {
            const bool all_take = round < rounds.least;
            if (!all_take) on(picker.places, shortfalls).is_below(-round * step).times(starts);
            gather_planes(picker.picked, values_, all_take ? starts : picker.places, count,
                          round * step);
            algebra.add(sums, sums, picker.picked, count);
        }
    }

    // Adds each stretch to its sum, or sets the sums if they are `fresh`. Level k holds at every
    // place the sum of the 2^k terms from there on, and a stretch takes one from each level whose
    // bit its length has. Changes the terms and the stretches' ends.
    NPS_DEVICE void add_by_levels(const Planes& sums, bool fresh, const Stretches& stretches,
                                  int32_t longest, int32_t size, const Picker& picker) const {
        const Chains on{stretches.count};
        const Ints taken = picker.picked[0];
        clear(values_, kBlock);
        clear(spare_, kBlock);
        on(stretches.ends).plus(4 * kLead);
        for (uint32_t level = 0; level == 0 || longest >> level > 0; ++level) {
            const Planes padded = level % 2 == 0 ? values_ : spare_;
            if (level > 0) {
                double_up(padded.from(kLead), level % 2 == 0 ? spare() : values(), level, size);
            }
            on(picker.places, stretches.lengths).left(29 - level).right(31);
            on(taken, picker.places).left(level + 2);
            on(stretches.ends).minus(taken);
            on(picker.places).times(stretches.ends);
            const bool sets = fresh && level == 0;
            gather_planes(sets ? sums : picker.picked, padded, picker.places, stretches.count);
            if (!sets) algebra.add(sums, sums, picker.picked, stretches.count);
        }
    }

    const int32_t parts;
    const int32_t tile;
    const Ints places;
    const Algebra algebra;
    const Extremes extremes;

  private:
    NPS_DEVICE void double_up(const Planes& to, const Planes& from, uint32_t level,
                              int32_t size) const {
        const int32_t distance = 1 << (level - 1), count = size - 2 * distance + 1;
        if (distance >= kBlock) return algebra.add(to, from, from.from(distance), count);
        gather_planes(to, from, places, count, 4 * distance);
        algebra.add(to, to, from, count);
    }

    Weaver weaver_;
    Planes values_;
    Planes before_;
    Planes spare_;
};

}  // namespace nps::vec::planar
