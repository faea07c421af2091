// Puts one row's entries into cells that already hold zeros. A thread takes whole rows.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/common/values/values.h"

namespace nps {

// The value that changes nothing when another is added to it, not even the sign of a zero.
template <class T>
T neutral() {
    if constexpr (is_complex<T>) {
        return {neutral<decltype(T::real)>(), neutral<decltype(T::real)>()};
    } else if constexpr (is_real<T>) {
        return -T{0};
    } else {
        return zero<T>();
    }
}

template <class T>
bool is_neutral(T value) {
    if constexpr (is_complex<T>) {
        return is_neutral(value.real) && is_neutral(value.imag);
    } else if constexpr (is_real<T>) {
        return value == 0 && std::signbit(value);
    } else {
        return is_zero(value);
    }
}

template <class Index, class T>
struct DenseRow {
    // False if an index is out of range. `sums` has room for a row when T is a 16-bit float.
    bool write(Segment entries, T* cells, float* sums) const {
        bool rising = true;
        int64_t previous = -1;
        for (int64_t p = entries.begin; p < entries.end; ++p) {
            const int64_t column = column_of(p);
            if (!within(column, columns)) return false;
            cells[column * stride] = data[p];
            rising &= previous < column;
            previous = column;
        }
        if (rising) return true;
        if constexpr (is_float16<T>) {
            return add_up(entries, sums, 1) && each(entries, [&](int64_t column, T value) {
                       const float sum = sums[column];
                       const bool lone =
                           bit_cast<uint32_t>(sum) == bit_cast<uint32_t>(widen(value));
                       cells[column * stride] = lone ? value : narrow<T>(sum);
                   });
        } else {
            return add_up(entries, cells, stride);
        }
    }

    int64_t column_of(int64_t p) const { return subtract<int64_t>(indices[p], base); }

    template <class Visit>
    bool each(Segment entries, const Visit& visit) const {
        for (int64_t p = entries.begin; p < entries.end; ++p) {
            const int64_t column = column_of(p);
            if (!within(column, columns)) return false;
            visit(column, data[p]);
        }
        return true;
    }

    // A first value is stored, not added, since an addition would change a signalling NaN.
    bool add_up(Segment entries, Accumulator<T>* sums, int64_t step) const {
        const auto clear = [&](int64_t column, T) {
            sums[column * step] = neutral<Accumulator<T>>();
        };
        return each(entries, clear) && each(entries, [&](int64_t column, T value) {
                   Accumulator<T>& sum = sums[column * step];
                   sum = is_neutral(sum) ? widen(value) : add(sum, widen(value));
               });
    }

    const Index* indices;
    const T* data;
    int64_t columns;
    int64_t stride;
    int64_t base;
};

}  // namespace nps
