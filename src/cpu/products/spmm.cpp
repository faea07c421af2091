#include <algorithm>
#include <cstring>

#include "kernels/common/fused/dense_products.h"
#include "src/cpu/kernels/spmm/dense_product.h"
#include "src/cpu/products/operand.h"
#include "src/primitives/fused/steps.h"

namespace nps {
namespace {

constexpr int64_t fewest_steps_per_chunk = 1 << 13;
constexpr int64_t most_steps_per_chunk = 1 << 24;

int64_t steps_of(const Csr& a, int64_t width) {
    return checked_product(a.entries + a.rows, 1 + width * width_of(a.dtype) / 32);
}

// Threads cannot share the sums of a.T @ x. Either each takes some of a's rows and has its own copy
// of the sums, or each reads all the rows and keeps to its own columns.
struct Sharing {
    int parts;
    bool copies;
};

Sharing choose_sharing(const Csr& a, int64_t width) {
    const int64_t workers = workers_for(steps_of(a, width));
    // A copy costs about as much as a matrix with one entry in each column.
    const int64_t copies = std::min(workers, 1 + a.entries / a.columns / (width == 1 ? 2 : width));
    // Every owner reads all the entries, so it takes more work to repay one.
    const int64_t owners =
        std::min<int64_t>(workers_for(steps_of(a, width) / 8), width * width_of(a.dtype) / 8);
    if (width == 1 || copies >= owners) return {static_cast<int>(copies), true};
    return {static_cast<int>(owners), false};
}

// The bounds of ranges of columns with about equal shares of a sample of the entries.
std::vector<int64_t> split_columns(const Csr& a, int parts) {
    std::vector<int64_t> sample(a.entries > 0 ? 256 * parts : 0);
    with_index(a.index, [&](auto index) {
        for (size_t i = 0; i < sample.size(); ++i) {
            sample[i] = load_once(static_cast<const NPS_TYPE(index)*>(a.indices),
                                  static_cast<int64_t>(spread(i) * a.entries));
        }
    });
    std::sort(sample.begin(), sample.end());
    std::vector<int64_t> bounds(parts + 1);
    for (int part = 1; part < parts && !sample.empty(); ++part)
        bounds[part] = std::clamp<int64_t>(sample[256 * part], 0, a.columns);
    bounds[parts] = a.columns;
    return bounds;
}

// y = the sum of the copies, of which y may be the first.
void add_copies(const std::vector<Array>& copies, Array& y) {
    with_ring(y.dtype, [&](auto value) {
        using T = NPS_TYPE(value);
        using Sum = Accumulator<T>;
        parallel_ranges({y.size, y.size * int64_t(copies.size() - 1)},
                        [&](int64_t begin, int64_t end) {
                            Sum* __restrict const sums = static_cast<Sum*>(copies[0].data);
                            for (size_t copy = 1; copy < copies.size(); ++copy) {
                                const Sum* const more = copies[copy].in<Sum>();
                                for (int64_t i = begin; i < end; ++i)
                                    sums[i] = add(sums[i], more[i]);
                            }
                            if constexpr (is_float16<T>)
                                std::transform(sums + begin, sums + end, y.out<T>() + begin,
                                               [](float sum) { return narrow<T>(sum); });
                        });
    });
}

template <class Job>
void run_on_rows(void (*kernel)(const Job&, int64_t, int64_t), const Job& job, const Csr& a,
                 int64_t width) {
    const int64_t steps = steps_of(a, width);
    const int workers = workers_for(steps);
    const int64_t each =
        workers == 1 ? 1 : std::clamp<int64_t>(steps / workers / fewest_steps_per_chunk, 2, 16);
    const auto bounds = split_rows(a, std::max(workers * each, steps / most_steps_per_chunk));
    parallel_chunks(bounds.size() - 1, workers,
                    [&](int64_t chunk, int) { kernel(job, bounds[chunk], bounds[chunk + 1]); });
}

void fold_rows(DenseJob job) {
    if (job.width == 1) return run_on_rows(NPS_FOR_ISA(multiply_vector), job, job.a, 1);
    const auto has_whole_lines = [&](const void* rows, DType dtype) {
        return (reinterpret_cast<uintptr_t>(rows) | job.width * width_of(dtype)) % 64 == 0;
    };
    job.streams = job.a.rows * job.width * width_of(job.a.dtype) >= cached_bytes &&
                  has_whole_lines(job.y, job.a.dtype) &&
                  (!job.winners || has_whole_lines(job.winners, job.a.index));
    // Sums that fit in one AVX-512 vector are quicker in two narrower ones.
    const bool is_wide = job.width * width_of(accumulator_of(job.a.dtype)) > 64;
    run_on_rows(is_wide ? NPS_FOR_WIDE_ISA(multiply_matrix) : NPS_FOR_ISA(multiply_matrix), job,
                job.a, job.width);
}

}  // namespace

void target::spmm(Device&, const Array& indptr, const Array& indices, const Array& data,
                  int64_t columns, const Array& x, int64_t width, Array& y) {
    record_kernel(width == 1 ? "spmv" : "spmm");
    fold_rows({csr_of({indptr, indices, data, columns}), x.data, y.data, width});
}

void target::spmm_reduce(Device& device, const Operand& a, const Array& x, int64_t width,
                         RowReduction how, Array& y, Array& winners) {
    const bool is_mean = how == RowReduction::mean;
    const bool suits = is_mean ? y.dtype != DType::longdouble && y.dtype != DType::clongdouble
                               : y.dtype == DType::float32 || y.dtype == DType::float64;
    // Beside float32, a winner's place in its row is counted in 32 bits.
    if (!suits || width == 1 || (winners.size > 0 && a.indices.size > INT32_MAX))
        return generic::spmm_reduce(device, a, x, width, how, y, winners);
    record_kernel("spmm_reduce");
    const Fold extreme = how == RowReduction::greatest ? Fold::greatest : Fold::least;
    fold_rows({csr_of(a), x.data, y.data, width, is_mean ? Fold::mean : extreme,
               winners.size > 0 ? winners.data : nullptr});
}

void target::sddmm(Device& device, const Operand& pattern, const Array& x, const Array& y,
                   int64_t depth, Array& out) {
    const DType sums = accumulator_of(out.dtype);
    if (depth == 1 || (sums != DType::float32 && sums != DType::float64))
        return generic::sddmm(device, pattern, x, y, depth, out);
    record_kernel("sddmm");
    Csr a = csr_of(pattern, true);
    a.dtype = out.dtype;
    // Otherwise part of `out` would not be written.
    if (device.read(pattern.indptr, 0) != 0 || device.read(pattern.indptr, a.rows) != a.entries)
        raise_if(Fault::bad_indptr);
    run_on_rows(NPS_FOR_ISA(sample_product), {a, x.data, y.data, out.data, depth}, a, depth);
}

void target::spmm_transposed(Device& device, const Array& indptr, const Array& indices,
                             const Array& data, int64_t columns, const Array& x, int64_t width,
                             Array& y) {
    const Csr a = csr_of({indptr, indices, data, columns});
    record_kernel(width == 1 ? "spmv_transposed" : "spmm_transposed");

    const Sharing sharing = choose_sharing(a, width);
    const bool widened = accumulator_of(a.dtype) != a.dtype;
    std::vector<Array> sums{widened ? device.allocate(y.size, DType::float32) : y};
    while (sharing.copies && int(sums.size()) < sharing.parts)
        sums.push_back(device.allocate(y.size, sums[0].dtype));
    if (sums.size() == 1) device.zero(sums[0]);

    // Rounds keep each chunk short enough for Ctrl-C.
    const int64_t rounds = 1 + steps_of(a, width) / (4 * most_steps_per_chunk * sharing.parts);
    const int64_t ranges = rounds * sums.size();
    std::vector<int64_t> rows = split_rows(a, ranges);
    rows.resize(ranges + 1, a.rows);
    const auto owners = sharing.copies ? std::vector<int64_t>() : split_columns(a, sharing.parts);
    for (int64_t round = 0; round < rounds; ++round) {
        if (round > 0) check_interrupt();
        parallel_chunks(sharing.parts, sharing.parts, [&](int64_t part, int) {
            Array& to = sums[sharing.copies ? part : 0];
            if (round == 0 && sums.size() > 1) std::memset(to.data, 0, to.bytes());
            const int64_t range = sharing.copies ? part * rounds + round : round;
            if (rows[range] == rows[range + 1]) return;
            const Segment owned =
                sharing.copies ? Segment{0, columns} : Segment{owners[part], owners[part + 1]};
            NPS_FOR_ISA(add_transposed)({a, x.data, to.data, width}, rows[range], rows[range + 1],
                                        owned);
        });
    }
    if (sums.size() > 1 || widened) add_copies(sums, y);
}

}  // namespace nps
