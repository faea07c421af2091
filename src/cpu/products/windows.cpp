// Plans for repeated products of one pattern with vectors, and the products that use them.
#include "src/cpu/kernels/spmm/windows.h"

#include <algorithm>

#include "src/backend/registry.h"
#include "src/cpu/products/operand.h"

namespace nps {
namespace {

constexpr int64_t steps_per_chunk = 1 << 13, most_chunks = 256;

// Nothing outside this file can reach it, so its contents need no check when they are used.
struct Plan {
    int64_t rows, columns, entries;
    Array window_rows, offsets;
    // They do not depend on the number of threads, which may change.
    std::vector<std::vector<Window>> chunks;
};

// Takes as many of the rows as fit. `entries` are those of the rows.
template <class Index>
Window next_window(const Csr& a, Segment rows, Segment entries, Plan& plan) {
    Window window{{rows.begin, rows.begin}, {entries.begin, entries.begin}, -1, {}, {}};
    uint16_t starts[window_entries + 1] = {};
    int count = 0;
    while (count < window_entries && window.rows.end < rows.end) {
        const int64_t last = load_once(static_cast<const Index*>(a.indptr), window.rows.end + 1);
        if (last < window.entries.end || last > entries.end) raise_if(Fault::bad_indptr);
        const bool fits = last - entries.begin <= window_entries;
        if (!fits && count > 0) break;
        ++window.rows.end;
        window.entries.end = last;
        if (!fits) return window;
        starts[++count] = last - entries.begin;
    }

    Index columns[window_entries];
    const int size = starts[count];
    std::copy_n(static_cast<const Index*>(a.indices) + entries.begin, size, columns);
    asm("" : : "r"(columns) : "memory");  // what is checked is the copy
    Index least = size > 0 ? columns[0] : 0, greatest = least;
    for (int k = 0; k < size; ++k) {
        least = smaller(least, columns[k]);
        greatest = larger(greatest, columns[k]);
    }
    if (least < 0 || greatest >= a.columns) return window;
    const bool is_wide = greatest - least > UINT16_MAX;
    // Wide offsets pay only for short rows, and only if x need not be fetched ahead.
    if (is_wide && (size > 6 * count || greatest - least > cached_bytes / 8)) return window;
    window.column = least;

    const auto group_of = [&](int row) { return smaller(starts[row + 1] - starts[row], long_row); };
    for (int row = 0; row < count; ++row) ++window.rows_of_length[group_of(row)];
    int places[long_row + 1] = {};
    for (int group = 0; group < long_row; ++group)
        places[group + 1] = places[group] + window.rows_of_length[group];
    WindowRow* const grouped = plan.window_rows.out<WindowRow>() + rows.begin;
    for (int row = 0; row < count; ++row) {
        grouped[places[group_of(row)]++] = {uint16_t(row), starts[row],
                                            uint16_t(starts[row + 1] - starts[row])};
    }
    const auto write = [&](auto* offsets) {
        for (int k = 0; k < count; ++k) {
            const Index* const from = columns + grouped[k].start;
            offsets = std::transform(from, from + grouped[k].length, offsets,
                                     [&](Index column) { return column - least; });
        }
    };
    if (is_wide) {
        window.wide_offsets.resize(size);
        write(window.wide_offsets.data());
    } else {
        write(plan.offsets.out<uint16_t>() + entries.begin);
    }
    return window;
}

std::vector<Window> windows_of(const Csr& a, Segment rows, Segment entries, Plan& plan) {
    const auto next = a.index == DType::int32 ? next_window<int32_t> : next_window<int64_t>;
    std::vector<Window> windows;
    while (rows.begin < rows.end) {
        Window window = next(a, rows, entries, plan);
        rows.begin = window.rows.end;
        entries.begin = window.entries.end;
        if (window.column < 0 && !windows.empty() && windows.back().column < 0) {
            windows.back().rows.end = window.rows.end;
        } else {
            windows.push_back(std::move(window));
        }
    }
    return windows;
}

// The plan, and whether enough of the entries are in windows to repay its memory.
std::tuple<Handle, int64_t> plan_spmv(Device& device, const Array& indptr, const Array& indices,
                                      int64_t columns) {
    check_pattern(indptr, indices);
    const Csr a = csr_of({indptr, indices, {}, columns}, true);
    record_kernel("plan_spmv");
    const int64_t steps = a.entries + a.rows;
    const auto bounds = split_rows(a, std::min(1 + steps / steps_per_chunk, most_chunks));
    std::vector<int64_t> starts;
    for (const int64_t row : bounds) starts.push_back(row_start(a, row));

    const auto plan = std::make_shared<Plan>(
        Plan{a.rows, columns, a.entries, device.allocate(a.rows * sizeof(WindowRow), DType::uint8),
             device.allocate(a.entries, DType::uint16),
             std::vector<std::vector<Window>>(bounds.size() - 1)});
    if (!std::is_sorted(starts.begin(), starts.end())) raise_if(Fault::bad_indptr);
    parallel_chunks(plan->chunks.size(), workers_for(steps), [&](int64_t k, int) {
        plan->chunks[k] =
            windows_of(a, {bounds[k], bounds[k + 1]}, {starts[k], starts[k + 1]}, *plan);
    });
    int64_t covered = 0;
    for (const auto& windows : plan->chunks) {
        for (const Window& window : windows)
            covered += window.column < 0 ? 0 : window.entries.end - window.entries.begin;
    }
    return {plan, 2 * covered > a.entries};
}

Array planned_spmv(Device& device, const Handle& handle, const Array& indptr, const Array& indices,
                   const Array& data, const Array& x) {
    const Plan& plan = *static_cast<const Plan*>(handle.get());
    check_same_dtype(data, x);
    Array y = device.allocate(check_compressed(indptr, indices, data), x.dtype);
    const bool is_real = x.dtype == DType::float32 || x.dtype == DType::float64;
    if (!is_real || y.size != plan.rows || x.size != plan.columns || data.size != plan.entries) {
        if (y.size > 0) target::spmm(device, indptr, indices, data, x.size, x, 1, y);
        return y;
    }
    record_kernel("spmv");
    const DenseJob job{csr_of({indptr, indices, data, x.size}), x.data, y.data, 1};
    const Windowed windowed{plan.window_rows.in<WindowRow>(), plan.offsets.in<uint16_t>()};
    parallel_chunks(plan.chunks.size(), workers_for(plan.entries + plan.rows), [&](int64_t k, int) {
        NPS_FOR_ISA(multiply_windows)(job, windowed, plan.chunks[k]);
    });
    return y;
}

}  // namespace

NPS_PRIMITIVE(plan_spmv);
NPS_PRIMITIVE(planned_spmv);

}  // namespace nps
