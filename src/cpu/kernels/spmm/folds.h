// What a panel of a product's row holds while the row's terms arrive: `count` vectors of type V.
#pragma once

#include <limits>

#include "src/cpu/kernels/spmm/checked_rows.h"

NPS_ISA_BEGIN

// The sum or the mean.
template <class V, int count>
struct Total {
    NPS_DEVICE explicit Total(Fold fold) : fold(fold) {}

    template <class Sum>
    NPS_DEVICE void take(int v, Sum factor, V parts, int64_t) {
        if constexpr (is_complex<Sum>) {
            values[v] += multiply_lanes(factor, parts);
        } else if constexpr (alternates) {
            const V newest = multiply_add(factor - V{}, parts, earlier[v]);
            earlier[v] = values[v];
            values[v] = newest;
        } else {
            values[v] = multiply_add(factor - V{}, parts, values[v]);
        }
    }

    NPS_DEVICE void finish(int64_t length) {
        if constexpr (alternates) {
            for (int v = 0; v < count; ++v) values[v] += earlier[v];
        }
        if (__builtin_expect(fold == Fold::sum, 1)) return;
        for (V& sums : values) sums /= LaneOf<V>(larger<int64_t>(length, 1));
    }

    // A row of two AVX-512 vectors would wait for each multiply-add to finish, so odd and even
    // terms get sums of their own. Trading the two spares a branch on the row's length.
    static constexpr bool alternates = count == 2 && sizeof(V) == 64;
    static constexpr bool has_places = false;
    const Fold fold;
    V values[count] = {};
    V earlier[count] = {};
};

// The greatest term, or a NaN. The least is the negative of the greatest negated term.
template <class V, int count>
struct Extreme {
    using Real = LaneOf<V>;
    using Mask = decltype(V{} < V{});

    NPS_DEVICE explicit Extreme(Fold fold) : sign(fold == Fold::least ? -1 : 1) {
        for (V& best : values) best = V{} - std::numeric_limits<Real>::infinity();
    }

    // A mask's set bits are a NaN, and no term is greater than that.
    NPS_DEVICE void take(int v, Real factor, V parts, int64_t) {
        const V terms = sign * factor * parts;
        values[v] = V(Mask(greater_lanes(terms, values[v])) | (terms != terms));
    }

    NPS_DEVICE void finish(int64_t length) {
        const Mask has_terms = Mask{} - LaneOf<Mask>(length > 0);
        for (V& best : values) best = V(Mask(best * sign) & has_terms);
    }

    static constexpr bool has_places = false;
    const Real sign;
    V values[count];
};

// The same, with the place in the row of the first term that attains it. Places are as wide as the
// values.
template <class V, int count>
struct Winner : Extreme<V, count> {
    using Mask = typename Extreme<V, count>::Mask;

    NPS_DEVICE explicit Winner(Fold fold) : Extreme<V, count>(fold) {}

    NPS_DEVICE void take(int v, LaneOf<V> factor, V parts, int64_t place) {
        const V terms = this->sign * factor * parts;
        V& best = this->values[v];
        const Mask stays = (terms <= best) | (best != best);
        best = stays ? best : terms;
        places[v] = stays ? places[v] : Mask{} + LaneOf<Mask>(place);
    }

    static constexpr bool has_places = true;
    Mask places[count] = {};
};

NPS_ISA_END
