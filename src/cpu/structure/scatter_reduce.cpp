// Each thread reduces a part of the entries into slots of its own, which are then combined in
// order.

#include <algorithm>
#include <vector>

#include "src/cpu/kernels/csr.h"
#include "src/cpu/kernels/structure/window.h"
#include "src/primitives/products/steps.h"
#include "src/primitives/structure/reduce.h"

namespace nps {
namespace {

constexpr int64_t stream_ahead = 256;

// What a rule fetches ahead, unless it says otherwise. One that branches on a slot, or reads all
// over a large vector, stalls at each cache miss.
struct Fetching {
    bool stalls() const { return false; }
    void fetch_values(int64_t) const {}
    void fetch_scattered(int64_t) const {}
};

// A rule says what a key's slot is, which must be empty as Slot{}, and how slots combine.
template <class Count>
struct Counting : Fetching {
    using Slot = Count;
    Slot slot_of(int64_t) const { return 1; }
    Slot join(Slot a, Slot b) const { return a + b; }
    Count result_of(Slot slot) const { return slot; }
};

template <class T>
struct Summing : Fetching {
    using Slot = Accumulator<T>;
    void fetch_values(int64_t p) const { prefetch(data, p); }
    Slot slot_of(int64_t p) const { return widen(data[p]); }
    Slot join(Slot a, Slot b) const { return add(a, b); }
    T result_of(Slot slot) const { return narrow<T>(slot); }

    const T* data;
};

template <class Index, class T>
struct SummingProducts : Summing<T> {
    bool stalls() const { return width > cached_bytes / int64_t(sizeof(T)); }
    void fetch_scattered(int64_t p) const { prefetch(x, columns[p]); }
    Accumulator<T> slot_of(int64_t p) const {
        const int64_t column = columns[p];
        if (!within(column, width)) raise_if(Fault::bad_index);
        return multiply(widen(this->data[p]), widen(x[column]));
    }

    const Index* columns;
    const T* x;
    int64_t width;
};

template <Fold How, class T>
struct Comparing : Fetching {
    bool stalls() const { return true; }
    struct Slot {
        T value;
        bool present;
    };
    Slot slot_of(int64_t p) const { return {data[p], true}; }
    Slot join(Slot a, Slot b) const {
        if (!b.present) return a;
        return {fold_pair<How>(a.present ? a.value : b.value, b.value, skips_nan), true};
    }
    T result_of(Slot slot) const { return slot.value; }

    const T* data;
    bool skips_nan;
};

template <class Index, class Rule, class Slot>
Window<Slot> reduce_part(const Index* keys, Segment span, Rule rule, Window<Slot> window) {
    constexpr int64_t cached_slots = cached_bytes / sizeof(Slot);
    bool fetches = rule.stalls();
    for (int64_t p = span.begin; p < span.end;) {
        // The inner loops never grow the window, so its bounds stay in plain registers.
        const int64_t old_width = window.high - window.low;
        window.reach(load_once(keys, p));
        const int64_t low = window.low, width = window.high - low;
        // Scattered keys widen it in leaps, those of a banded matrix little by little.
        fetches |= window.size > cached_slots && width - old_width > cached_slots / 8;
        const auto take = [&]() __attribute__((always_inline)) {
            const int64_t key = load_once(keys, p);
            if (__builtin_expect(!within(subtract(key, low), width), 0)) return false;
            window.slots[key] = rule.join(window.slots[key], rule.slot_of(p));
            ++p;
            return true;
        };
        while (!fetches && p + 4 <= span.end) {
            prefetch(keys, p + stream_ahead);
            rule.fetch_values(p + stream_ahead);
            if (!(take() && take() && take() && take())) break;
        }
        while (p < span.end) {
            const int64_t later = std::min(p + entries_ahead, span.end - 1);
            prefetch(keys, p + stream_ahead);
            rule.fetch_values(p + stream_ahead);
            prefetch(window.slots, keys[later]);
            rule.fetch_scattered(later);
            if (!take()) break;
        }
    }
    return window;
}

// The totals gather in the first part's slots.
template <class Rule, class Slot, class T>
void join_parts(const std::vector<Window<Slot>>& parts, Segment keys, Rule rule, T* out) {
    Slot* const totals = parts[0].slots;
    const Segment first = parts[0].overlap(keys);
    std::fill(totals + keys.begin, totals + first.begin, Slot{});
    std::fill(totals + first.end, totals + keys.end, Slot{});
    for (size_t part = 1; part < parts.size(); ++part) {
        const Segment held = parts[part].overlap(keys);
        const Slot* const slots = parts[part].slots;
        for (int64_t k = held.begin; k < held.end; ++k) totals[k] = rule.join(totals[k], slots[k]);
    }
    if constexpr (!std::is_same_v<Slot, T>) {
        for (int64_t k = keys.begin; k < keys.end; ++k) out[k] = rule.result_of(totals[k]);
    }
}

template <class Rule>
void reduce_by_key(Device& device, const Array& keys, Rule rule, Array& out) {
    using Slot = typename Rule::Slot;
    using T = decltype(rule.result_of(Slot{}));
    constexpr int in_place = std::is_same_v<Slot, T>;
    // The parts' slots together must not dwarf the entries. The gap keeps them off one cache line.
    const int64_t affordable = 1 + 2 * keys.size / (out.size + 1), pitch = out.size + 64;
    const int count = static_cast<int>(std::min<int64_t>(workers_for(keys.size), affordable));
    Array storage =
        device.allocate(checked_product(pitch, (count - in_place) * sizeof(Slot)), DType::uint8);
    std::vector<Window<Slot>> parts(count);
    parallel_chunks(count, count, [&](int64_t part, int) {
        Slot* const slots =
            part < in_place ? out.out<Slot>() : storage.out<Slot>() + (part - in_place) * pitch;
        parts[part] = with_index(keys.dtype, [&](auto index) {
            return reduce_part(keys.in<NPS_TYPE(index)>(), share(part, count, keys.size), rule,
                               Window<Slot>{slots, out.size});
        });
    });
    parallel_ranges(out.size, [&](int64_t begin, int64_t end) {
        join_parts(parts, {begin, end}, rule, out.out<T>());
    });
}

}  // namespace

Array target::scatter_reduce(Device& device, const std::string& operation, const Array& keys,
                             const std::optional<Array>& data, int64_t size) {
    const Reduction reduction(operation);
    record_kernel("scatter_reduce");
    Array out = device.allocate(size, data ? data->dtype : index_dtype_for(keys.dtype, keys.size));
    if (!data) {
        with_index(out.dtype, [&](auto count) {
            reduce_by_key(device, keys, Counting<NPS_TYPE(count)>(), out);
        });
        return out;
    }
    with_fold(reduction.fold, data->dtype, [&](auto fold, auto value) {
        using T = NPS_TYPE(value);
        constexpr Fold how = decltype(fold)::value;
        if constexpr (how == Fold::sum) {
            reduce_by_key(device, keys, Summing<T>{{}, data->in<T>()}, out);
        } else {
            reduce_by_key(device, keys, Comparing<how, T>{{}, data->in<T>(), reduction.skips_nan},
                          out);
        }
    });
    return out;
}

Array target::coo_spmv(Device& device, const Array& rows, const Array& columns, const Array& data,
                       int64_t height, const Array& x) {
    record_kernel("coo_spmv");
    Array out = device.allocate(height, data.dtype);
    with_index_and_ring(columns.dtype, data.dtype, [&](auto index, auto value) {
        using Index = NPS_TYPE(index);
        using T = NPS_TYPE(value);
        const SummingProducts<Index, T> rule{
            {{}, data.in<T>()}, columns.in<Index>(), x.in<T>(), x.size};
        reduce_by_key(device, rows, rule, out);
    });
    return out;
}

}  // namespace nps
