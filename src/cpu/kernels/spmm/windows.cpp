// a @ x for a vector x and one thread's list of windows, a group of equally long rows at a time.
#include "src/cpu/kernels/spmm/windows.h"

#include "src/cpu/kernels/spmm/row_sum.h"

NPS_ISA_BEGIN

namespace {

template <class T, class Offset>
struct OffsetRow {
    NPS_DEVICE int64_t column(int64_t k) const { return offsets[k]; }

    NPS_DEVICE std::array<int64_t, 4> four_columns(int64_t k) const {
        if (!little_endian || sizeof(Offset) > 2)
            return {offsets[k], offsets[k + 1], offsets[k + 2], offsets[k + 3]};
        uint64_t all;
        __builtin_memcpy(&all, offsets + k, sizeof all);
        return {uint16_t(all), uint32_t(all) >> 16, uint16_t(all >> 32), uint32_t(all >> 48)};
    }

    NPS_DEVICE void prefetch_after(int64_t k) const { prefetch(coming, k); }

    const T* data;
    const Offset* offsets;
    // The next window's values are fetched in order, at the pace at which these are used.
    const T* coming;
};

template <class T, class Offset, int... lengths>
NPS_DEVICE void multiply_window(const DenseJob& job, const Windowed& windowed, const Window& window,
                                const Offset* offsets, std::integer_sequence<int, lengths...>) {
    const T* const data = whole(static_cast<const T*>(job.a.data) + window.entries.begin);
    const T* const x = whole(static_cast<const T*>(job.x) + window.column);
    T* const y = whole(static_cast<T*>(job.y) + window.rows.begin);
    const WindowRow* next = windowed.rows + window.rows.begin;
    const T* coming = data + (window.entries.end - window.entries.begin);
    const auto multiply_group = [&](int group) __attribute__((always_inline)) {
        for (const WindowRow* const end = next + window.rows_of_length[group]; next < end; ++next) {
            const int64_t length = group < long_row ? group : next->length;
            if (group >= 8) prefetch(offsets, window_entries);
            y[next->row] = row_sum(OffsetRow<T, Offset>{whole(data + next->start), offsets, coming},
                                   x, 0, length);
            offsets += length;
            coming += length;
        }
    };
    (multiply_group(lengths), ...);
}

}  // namespace

void multiply_windows(const DenseJob& job, const Windowed& windowed,
                      const std::vector<Window>& windows) {
    constexpr auto lengths = std::make_integer_sequence<int, long_row + 1>();
    for (const Window& window : windows) {
        const auto multiply = [&](const auto* offsets) {
            if (job.a.dtype == DType::float32) {
                multiply_window<float>(job, windowed, window, offsets, lengths);
            } else {
                multiply_window<double>(job, windowed, window, offsets, lengths);
            }
        };
        if (window.column < 0) {
            multiply_vector(job, window.rows.begin, window.rows.end);
        } else if (window.wide_offsets.empty()) {
            multiply(windowed.offsets + window.entries.begin);
        } else {
            multiply(window.wide_offsets.data());
        }
    }
}

NPS_ISA_END
