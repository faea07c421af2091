// Finds the k largest values of one row. Each value gets a 32-bit key that never falls as the value
// rises. The keys are dealt into a few times k sets, and no key under the k-th of the sets' maxima
// can be wanted, which discards most without a branch. Only values whose keys tie are compared.
#include "src/cpu/kernels/largest.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/packing.h"
#include "src/cpu/kernels/sort_network.h"

NPS_ISA_BEGIN

namespace {

using network::lanes;

// The key of a value that is not over the threshold, and of the padding after the last.
constexpr int32_t refused = INT32_MIN;

template <class T>
NPS_DEVICE int32_t key_of(T value) {
    if constexpr (is_bool<T>) {
        return !is_zero(value);
    } else if constexpr (std::is_unsigned_v<T>) {
        return smaller<Wrapping<T>>(value, INT32_MAX);
    } else if constexpr (is_integer<T>) {
        using Wide = std::make_signed_t<Wrapping<T>>;
        return smaller<Wide>(larger<Wide>(value, refused + 1), INT32_MAX);
    } else {
        const int32_t bits = bit_cast<int32_t>(static_cast<float>(widen(value)));
        const int32_t magnitude = bits & INT32_MAX;
        return magnitude > 0x7f800000 ? INT32_MAX : bits < 0 ? -magnitude : magnitude;
    }
}

// The candidates of a row: their keys and positions, in the row's order.
class Candidates {
  public:
    // Candidates over `key` are all wanted, and the others have that key.
    struct Cut {
        int32_t key;

        bool is_tied(int32_t other) const { return (other == key) | (key == refused); }
    };

    int32_t* keys() { return keys_.data(); }
    int32_t* positions() { return positions_.data(); }
    int64_t size() const { return size_; }

    // Makes room for the keys of a row.
    void start(int64_t size) {
        if (int64_t(keys_.size()) < size + lanes) grow(size + lanes);
        size_ = size;
    }

    // Leaves at least k candidates, or all that are not refused. If k is too large for the sorting
    // network, it leaves all those, and the cut's key is `refused`.
    __attribute__((noinline)) Cut narrow(int64_t k) {
        for (bool is_whole_row = true;; is_whole_row = false) {
            pad();
            const bool can_bound = size_ > k && (size_ <= network::most_keys || k <= most_bounded);
            const Cut cut{can_bound ? bound_for(k) : refused};
            const bool is_final = !can_bound || count_above(cut.key) < k;
            keep_above(is_final && cut.key != refused ? cut.key - 1 : cut.key, is_whole_row);
            if (is_final || size_ == k) return cut;
        }
    }

  private:
    static constexpr int64_t most_bounded = network::most_keys / 2;

    __attribute__((noinline)) void grow(int64_t size) {
        keys_.resize(size);
        positions_.resize(size);
    }

    void pad() { store_vector(keys() + size_, splat(refused)); }

    // A key that at least k reach.
    int32_t bound_for(int64_t k) {
        const int64_t wanted = smaller<int64_t>(larger<int64_t>(3 * k, 32), network::most_keys);
        const int sets = (smaller(wanted, size_) + lanes - 1) / lanes * lanes;
        const int32_t* const from = keys();
        const int64_t size = size_;
        alignas(64) int32_t maxima[network::most_keys];
        for (int set = 0; set < sets; set += lanes) {
            auto greatest = load_vector(from + set);
            for (int64_t i = set + sets; i < size; i += sets)
                greatest = greater_lanes(greatest, load_vector(from + i));
            store_vector(maxima + set, greatest);
        }
        sort_keys(maxima, sets);
        return maxima[sets - k];
    }

    int64_t count_above(int32_t key) {
        Vector<int32_t> counts{};
        for (int64_t i = 0; i < size_; i += lanes) counts -= load_vector(keys() + i) > key;
        return reduce_lanes(counts, [](auto a, auto b) { return a + b; });
    }

    void keep_above(int32_t key, bool is_whole_row) {
        int32_t* const held = keys();
        int32_t* const at = positions();
        const int64_t size = size_;
        int64_t kept = 0;
        if (is_whole_row) {
            for (int64_t i = 0; i < size; i += lanes) {
                const unsigned mask = mask_of(load_vector(held + i) > key);
                store_vector(at + kept, load_vector(packing.lanes[mask]) + int32_t(i));
                kept += count_of(mask);
            }
            for (int64_t i = 0; i < kept; ++i) held[i] = held[at[i]];
        } else {
            for (int64_t i = 0; i < size; ++i) {
                const int32_t candidate = held[i];
                held[kept] = candidate;
                at[kept] = at[i];
                kept += candidate > key;
            }
        }
        size_ = kept;
    }

    std::vector<int32_t> keys_;
    std::vector<int32_t> positions_;
    int64_t size_ = 0;
};

// Holds every value of T, so that thirteen dtypes share four ways to compare.
template <class T>
NPS_DEVICE auto comparable(T value) {
    if constexpr (is_bool<T>) {
        return int64_t{!is_zero(value)};
    } else if constexpr (is_integer<T>) {
        return std::conditional_t < std::is_unsigned_v<T> && sizeof(T) == 8, uint64_t,
               int64_t > (value);
    } else {
        return std::conditional_t<(sizeof(T) > 8), long double, double>(widen(value));
    }
}

// Moves the k wanted candidates' positions to the front, given copies of the values that tie.
template <class Value>
__attribute__((noinline)) void settle_ties(Candidates& candidates, Candidates::Cut cut, int64_t k,
                                           const Value* tied, int64_t ties, Value* spare) {
    const auto exceeds = [](Value a, Value b) { return a > b || (is_nan(a) && !is_nan(b)); };
    const int64_t wanted = k - (candidates.size() - ties);
    Value last = tied[0];
    int64_t equals_left = wanted;
    if (!std::all_of(tied, tied + ties, [&](Value value) { return value == last; })) {
        std::copy_n(tied, ties, spare);
        std::nth_element(spare, spare + wanted - 1, spare + ties, exceeds);
        last = spare[wanted - 1];
        for (int64_t i = 0; i < wanted; ++i) equals_left -= exceeds(spare[i], last);
    }
    int32_t* const positions = candidates.positions();
    for (int64_t i = 0, kept = 0; kept < k; ++i) {
        bool keeps = true;
        if (cut.is_tied(candidates.keys()[i])) {
            const Value value = *tied++;
            keeps = exceeds(value, last) || (!exceeds(last, value) && equals_left-- > 0);
        }
        positions[kept] = positions[i];
        kept += keeps;
    }
}

template <class T>
class Finder final : public LargestFinder {
  public:
    Finder(int64_t k, const T* threshold) : k_(k), threshold_(threshold) {}

    Positions find(const void* data, int64_t size) override {
        const T* const values = static_cast<const T*>(data);
        candidates_.start(size);
        int32_t* __restrict const keys = candidates_.keys();
        if (threshold_) {
            const T threshold = *threshold_;
            for (int64_t i = 0; i < size; ++i) {
                const int32_t key = key_of(values[i]);
                keys[i] = less(threshold, values[i]) ? key : refused;
            }
        } else if (size > k_) {
            for (int64_t i = 0; i < size; ++i) keys[i] = key_of(values[i]);
        } else {
            std::iota(candidates_.positions(), candidates_.positions() + size, 0);
            return {candidates_.positions(), size};
        }
        const Candidates::Cut cut = candidates_.narrow(k_);
        if (candidates_.size() > k_) choose_among_ties(values, cut);
        return {candidates_.positions(), smaller(candidates_.size(), k_)};
    }

  private:
    void choose_among_ties(const T* values, Candidates::Cut cut) {
        const int32_t* const keys = candidates_.keys();
        const int32_t* const positions = candidates_.positions();
        const int64_t size = candidates_.size();
        if (int64_t(tied_.size()) < 2 * size) tied_.resize(2 * size);
        auto* const tied = tied_.data();
        int64_t ties = 0;
        for (int64_t i = 0; i < size; ++i) {
            tied[ties] = comparable(values[positions[i]]);
            ties += cut.is_tied(keys[i]);
        }
        settle_ties(candidates_, cut, k_, tied, ties, tied + size);
    }

    const int64_t k_;
    const T* const threshold_;
    Candidates candidates_;
    std::vector<decltype(comparable(T{}))> tied_;
};

}  // namespace

std::unique_ptr<LargestFinder> make_largest_finder(int64_t count, const Array& threshold) {
    return with_value(threshold.dtype, [&](auto tag) -> std::unique_ptr<LargestFinder> {
        using T = NPS_TYPE(tag);
        if constexpr (is_complex<T>) {
            raise_unsupported_dtype();
        } else if constexpr (vector_bytes > 16 && !is_real<T> && sizeof(T) <= 2) {
            return baseline::make_largest_finder(count, threshold);
        } else {
            return std::make_unique<Finder<T>>(count,
                                               threshold.size > 0 ? threshold.in<T>() : nullptr);
        }
    });
}

NPS_ISA_END
