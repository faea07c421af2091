// Reduces terms by key, in an order that depends only on the keys and the grid. The result is cut
// into panels that fit in UB, and the terms come grouped by panel.
//
// Each block takes one span of the terms, so a crowded panel spreads over the cores. Each of its
// warps reduces into a copy of the panel of its own, and the copies are then combined. The first
// and last panel of a span are its edges, which other blocks may share; a second kernel joins them.
#pragma once

#include "kernels/ascend950/any_width.h"
#include "kernels/ascend950/warp.h"
#include "kernels/common/structure/reduce.h"

namespace nps::keyed {

inline constexpr int32_t kPanelBytes = 8 * 1024;

// Term i is data[i], times x[places[i]] if there are places.
template <class T>
struct MakeTerms {
    static constexpr const char* name = "make_terms";

    NPS_DEVICE static Fault body(int64_t i, In<T> data, In<uint8_t> places, bool is_wide, In<T> x,
                                 int64_t size, Out<Accumulator<T>> terms) {
        Accumulator<T> term = widen(load(data, i));
        if (places != nullptr) {
            const int64_t place = AnyIndices{places, is_wide}.at(i);
            if (!within(place, size)) return Fault::bad_index;
            term = multiply(term, widen(load(x, place)));
        }
        store(terms, i, term);
        return Fault::none;
    }
};

struct Folder {
    Fold how;
    bool skips_nan;

    template <class Sum>
    NPS_DEVICE Sum pair(Sum a, Sum b) const {
        if (how == Fold::sum) return add(a, b);
        if (how == Fold::least) return fold_pair<Fold::least>(a, b, skips_nan);
        return fold_pair<Fold::greatest>(a, b, skips_nan);
    }
};

// Starts as zero, which a sum begins with and an extremum forgets at its first term.
template <class Sum>
struct Total {
    NPS_DEVICE void take(Folder folder, Sum term) {
        value = is_present || folder.how == Fold::sum ? folder.pair(value, term) : term;
        is_present = true;
    }

    Sum value;
    bool is_present;
};

template <class Sum>
class Panel {
  public:
    // It is ready after the next barrier.
    NPS_DEVICE Panel(Folder folder, int32_t bits, Shared<Sum> sums, Shared<uint8_t> present)
        : folder_(folder), bits_(bits), sums_(sums), present_(present) {
        for (int32_t k = thread_rank(); k < warp_count() << bits; k += block_size()) {
            store(present, k, uint8_t{0});
        }
    }

    // For a whole warp, which must pass a barrier before it calls again.
    NPS_DEVICE void take(bool has_term, int64_t key, Sum term) const {
        const int32_t place = static_cast<int32_t>(key & ((1 << bits_) - 1));
        const uint32_t alike = lanes_alike(has_term, place, bits_);
        // Each round doubles the number of terms that a lane has gathered from those after it.
        for (int32_t next = first_lane(alike & later_lanes()); asc_ballot(next >= 0) != 0;) {
            const int32_t lane = next >= 0 ? next : lane_rank();
            const Sum later = from_lane(term, lane);
            if (next >= 0) term = folder_.pair(term, later);
            next = asc_shfl(next, lane);
        }
        if (first_lane(alike) != lane_rank()) return;
        const int32_t k = (warp_rank() << bits_) + place;
        store(sums_, k, load(present_, k) != 0 ? folder_.pair(load(sums_, k), term) : term);
        store(present_, k, uint8_t{1});
    }

    // Combines and clears one place in the copies of the first `warps`.
    NPS_DEVICE Total<Sum> collect(int32_t place, int32_t warps) const {
        Total<Sum> total = {};
        for (int32_t k = place; k < warps << bits_; k += 1 << bits_) {
            if (load(present_, k) == 0) continue;
            total.take(folder_, load(sums_, k));
            store(present_, k, uint8_t{0});
        }
        return total;
    }

  private:
    Folder folder_;
    int32_t bits_;
    Shared<Sum> sums_;
    Shared<uint8_t> present_;
};

struct KeyReaches {
    CheckedKeys keys;
    int64_t least;

    NPS_DEVICE bool holds(int64_t i) const { return keys.at(i) >= least; }
};

// With no terms, keys are counted. A real term may lose its key's mean, and then be squared.
template <class Sum>
NPS_DEVICE Sum term_at(In<Sum> terms, int64_t i, In<Sum> means, int64_t key, bool squares) {
    if constexpr (is_integer<Sum>) {
        if (terms == nullptr) return 1;
    }
    Sum term = load(terms, i);
    if constexpr (std::is_same_v<Sum, float> || std::is_same_v<Sum, Float64>) {
        if (means != nullptr) term = term - load(means, key);
        if (squares) term = term * term;
    }
    return term;
}

// `how` is a Fold: the vendor lists only built-in types as arguments of a SIMT function.
template <class T>
NPS_THREADS void fold_span(int32_t how, bool skips_nan, In<uint8_t> keys, bool is_wide,
                           In<Accumulator<T>> terms, In<Accumulator<T>> means, bool squares,
                           int64_t count, int64_t size, int32_t bits, Out<T> out,
                           Out<int32_t> edge_panels, Out<Accumulator<T>> edge_sums,
                           Out<uint8_t> edge_present, Out<uint32_t> fault,
                           Shared<Accumulator<T>> sums, Shared<uint8_t> present) {
    using Sum = Accumulator<T>;
    const CheckedKeys checked = {{keys, is_wide}, size, fault};
    const Panel<Sum> panel({static_cast<Fold>(how), skips_nan}, bits, sums, present);
    const Segment span = share(block_rank(), block_count(), count);
    for (int64_t begin = span.begin, end; begin < span.end; begin = end) {
        asc_syncthreads();
        const int64_t first_key = checked.at(begin) >> bits << bits;
        const int64_t end_key = smaller(first_key + (1 << bits), size);
        end = end_key == size ? span.end
                              : warp_search(begin + 1, span.end, KeyReaches{checked, end_key});
        for (int64_t first = begin; first < end; first += block_size()) {
            if (const int64_t i = first + thread_rank(); i - lane_rank() < end) {
                const bool has_term = i < end;
                const int64_t key = has_term ? checked.at(i) : 0;
                panel.take(has_term, key,
                           has_term ? term_at<Sum>(terms, i, means, key, squares) : zero<Sum>());
            }
            asc_syncthreads();
        }

        const bool is_first = begin == span.begin, is_last = end == span.end;
        const int64_t edge = 2 * block_rank() + !is_first;
        const int64_t threads = smaller<int64_t>(end - begin, block_size());
        const int32_t warps = static_cast<int32_t>((threads + kWarpSize - 1) / kWarpSize);
        const bool is_edge = block_count() > 1 && (is_first || is_last);
        for (int32_t place = thread_rank(); place < end_key - first_key; place += block_size()) {
            const Total<Sum> total = panel.collect(place, warps);
            if (is_edge) {
                const int64_t k = (edge << bits) + place;
                store(edge_sums, k, total.value);
                store(edge_present, k, static_cast<uint8_t>(total.is_present));
                if (is_first && is_last) store(edge_present, k + (1 << bits), uint8_t{0});
            } else {
                store(out, first_key + place, narrow<T>(total.value));
            }
        }
        if (is_edge && thread_rank() == 0) {
            store(edge_panels, edge, static_cast<int32_t>(first_key >> bits));
            if (is_last) store(edge_panels, edge | 1, static_cast<int32_t>(first_key >> bits));
        }
    }
}

template <class T>
NPS_ENTRY void fold_panels(uint32_t threads, int32_t how, bool skips_nan, In<uint8_t> keys,
                           bool is_wide, In<Accumulator<T>> terms, In<Accumulator<T>> means,
                           bool squares, int64_t count, int64_t size, int32_t bits, Out<T> out,
                           Out<int32_t> edge_panels, Out<Accumulator<T>> edge_sums,
                           Out<uint8_t> edge_present, Out<uint32_t> fault) {
    SharedMemory shared;
    const size_t places = threads / kWarpSize << bits;
    const Shared<Accumulator<T>> sums = shared.take<Accumulator<T>>(places);
    asc_vf_call<fold_span<T>>(dim3(threads), how, skips_nan, keys, is_wide, terms, means, squares,
                              count, size, bits, out, edge_panels, edge_sums, edge_present, fault,
                              sums, shared.take<uint8_t>(places));
}

// An item is one place of an edge. The first edge of each panel takes in the later ones.
template <class T>
struct JoinEdges {
    static constexpr const char* name = "fold_edges";

    NPS_DEVICE static Fault body(int64_t i, Fold how, bool skips_nan, int32_t bits, int64_t edges,
                                 In<int32_t> panels, In<Accumulator<T>> sums, In<uint8_t> present,
                                 int64_t size, Out<T> out) {
        int64_t edge = i >> bits;
        const int64_t panel = load(panels, edge), key = (panel << bits) + i - (edge << bits);
        if (key >= size || (edge > 0 && load(panels, edge - 1) == panel)) return Fault::none;
        Total<Accumulator<T>> total = {};
        do {
            if (load(present, i) != 0) total.take({how, skips_nan}, load(sums, i));
            i += 1 << bits;
        } while (++edge < edges && load(panels, edge) == panel);
        store(out, key, narrow<T>(total.value));
        return Fault::none;
    }
};

}  // namespace nps::keyed
