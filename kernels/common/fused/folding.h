// How a sparse matrix times a dense one joins a row's terms, for kernels that learn it at run time.
#pragma once

#include "kernels/common/fused/counts.h"
#include "kernels/common/fused/dense_products.h"

namespace nps {

// A term, and the position of the entry that made it.
template <class Sum, class Index>
struct Winner {
    Sum term;
    Index entry;
};

// Only real floats have extremes here, and only inexact values a mean.
class Folding {
  public:
    // What a kernel is given for a sum. For the others it gets the number of the RowReduction.
    static constexpr int32_t kSum = -1;

    NPS_DEVICE explicit Folding(int32_t code) : code_(code) {}

    template <class Sum>
    NPS_DEVICE Sum start() const {
        if constexpr (is_real<Sum>) {
            if (is(RowReduction::greatest)) return ieee::infinity<Sum>(true);
            if (is(RowReduction::least)) return ieee::infinity<Sum>(false);
        }
        return zero<Sum>();
    }

    template <class Sum>
    NPS_DEVICE Sum join(Sum a, Sum b) const {
        if constexpr (is_real<Sum>) {
            if (is(RowReduction::greatest)) return maximum(a, b);
            if (is(RowReduction::least)) return minimum(a, b);
        }
        return add(a, b);
    }

    // For an extreme. Of equal terms, or two NaNs, the earlier entry wins.
    template <class Sum, class Index>
    NPS_DEVICE Winner<Sum, Index> choose(Winner<Sum, Index> a, Winner<Sum, Index> b) const {
        const auto how = static_cast<RowReduction>(code_);
        if (a.entry < b.entry) return beats(b.term, a.term, how) ? b : a;
        return beats(a.term, b.term, how) ? a : b;
    }

    // The result of a whole row, which has `length` terms.
    template <class Sum>
    NPS_DEVICE Sum finish(Sum joined, int64_t length) const {
        if constexpr (!is_integer<Sum> && !is_bool<Sum>) {
            if (length <= 0) return zero<Sum>();
            if (is(RowReduction::mean)) return divided_by(joined, length);
        }
        return joined;
    }

  private:
    NPS_DEVICE bool is(RowReduction how) const { return code_ == static_cast<int32_t>(how); }

    int32_t code_;
};

}  // namespace nps
