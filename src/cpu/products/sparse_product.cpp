#include "src/cpu/products/sparse_product.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "src/backend/dispatch.h"
#include "src/cpu/memory.h"
#include "src/cpu/products/operand.h"
#include "src/cpu/products/ordered_result.h"

namespace nps {
namespace {

// In a chunk.
constexpr int64_t fewest_terms = 4096;
constexpr int64_t most_terms = 1 << 22;

int64_t sum_bytes_of(DType dtype) {
    return with_ring(dtype, [](auto tag) -> int64_t { return sizeof(SumOf<NPS_TYPE(tag)>); });
}

}  // namespace

SparseProduct::SparseProduct(const ProductJob& job)
    : job_(job),
      columns_(job.b.columns),
      sum_bytes_(sum_bytes_of(job.a.dtype)),
      counts_(job.a, job.b, job.is_pattern) {
    if (is_too_wide(job.b)) {
        labels_.emplace(job.b);
        job_.b.indices = labels_->indices.data;
        job_.b.columns = labels_->labels.size();
        if (job.mask.indptr) {
            const Array indices{
                const_cast<void*>(job.mask.indices), job.mask.entries, job.mask.index, {}};
            mask_indices_ = labels_->renumber(indices);
            job_.mask.indices = mask_indices_.data;
            job_.mask.columns = job_.b.columns + 1;
        }
    }
    // Each thread may need a row of sums; together they must stay small beside the operands.
    const int64_t row_sums = std::max<int64_t>(job_.b.columns, 1 << 20);
    const int64_t affordable = 4 * (job.a.entries + job.b.entries) / row_sums;
    const int wanted = workers_for(2 * terms() + 4 * (job.a.entries + job.a.rows));
    multipliers_.resize(job_.b.columns < row_sums ? wanted
                                                  : std::clamp<int64_t>(affordable + 2, 1, wanted));
}

RowMultiplier& SparseProduct::multiplier(int worker) {
    auto& held = multipliers_[worker];
    if (!held) held = NPS_FOR_ISA(make_multiplier)(job_);
    return *held;
}

// Weighs the cost of grouping B against what it saves on a sample of the rows that A selects.
bool SparseProduct::groups_would_pay() {
    const Csr& a = job_.a;
    const Csr& b = job_.b;
    const double cycles_to_group = 5.0 * b.entries + 25.0 * b.rows + 20'000;
    const double cycles_per_term = sum_bytes_ > 8 ? 3.5 : 2.2;
    constexpr double cycles_per_group = 2.8;
    constexpr double cycles_per_row = 8;
    if (cycles_per_term * terms() < cycles_to_group || b.rows > INT32_MAX ||
        !multiplier(0).can_use_groups())
        return false;

    double saved = 0;
    int64_t sampled = 0;
    for (int sample = 0; sample < 64 && sampled < terms() / 256; ++sample) {
        const auto entry = static_cast<int64_t>(spread(sample) * a.entries);
        const int64_t row = with_index(a.index, [&](auto index) {
            return load_once(static_cast<const NPS_TYPE(index)*>(a.indices), entry);
        });
        if (!within(row, b.rows)) return false;
        const int64_t groups = multiplier(0).count_groups(row, row + 1);
        const int64_t entries = row_start(b, row + 1) - row_start(b, row);
        saved += cycles_per_term * entries - cycles_per_group * groups - cycles_per_row;
        sampled += entries;
    }
    return saved * terms() > cycles_to_group * sampled;
}

// Leaves B as it is if the groups would not pay or turn out too many, or memory is short.
void SparseProduct::group_b() {
    if (!groups_would_pay()) return;
    const Csr& b = job_.b;
    const int64_t capacity = b.entries * 7 / 8 / 16 * 16;
    try {
        grouped_memory_ = allocate_host(capacity * (group_bytes + sizeof(int32_t)) +
                                        b.rows * sizeof(GroupedRows::Row));
    } catch (const Error&) {
        return;
    }
    grouped_.values = grouped_memory_.get();
    grouped_.groups =
        reinterpret_cast<int32_t*>(static_cast<char*>(grouped_.values) + capacity * group_bytes);
    grouped_.rows = reinterpret_cast<GroupedRows::Row*>(grouped_.groups + capacity);

    constexpr int64_t steps_per_chunk = 8192;
    const std::vector<int64_t> bounds = split_rows(b, (b.entries + b.rows) / steps_per_chunk);
    std::atomic<int64_t> used{0};
    parallel_chunks(bounds.size() - 1, multipliers_.size(), [&](int64_t chunk, int worker) {
        if (used > capacity) return;
        const int64_t groups = multiplier(worker).count_groups(bounds[chunk], bounds[chunk + 1]);
        const int64_t position = used.fetch_add(groups);
        if (groups > INT32_MAX) used += capacity;
        if (used <= capacity) multiplier(worker).write_groups(bounds[chunk], position, grouped_);
    });
    if (used > capacity) return grouped_memory_.reset();
    record_kernel("spgemm_group");
    job_.grouped = &grouped_;
}

// Computes a few rows, chosen in proportion to their terms. The answer is seldom too small, and 0
// when the product is too small to sample.
int64_t SparseProduct::estimate_entries(const ComputeRows& compute) {
    if (terms() < (1 << 16) || job_.a.rows < 64) return 0;
    constexpr int fewest_samples = 4;
    const int most_samples = std::clamp<int64_t>(terms() >> 16, 32, 4096);
    const int64_t budget = std::min<int64_t>(terms() / (32 * multipliers_.size()), 1 << 25);
    RowBuffer rows(sum_bytes_);
    double sum = 0;
    double sum_of_squares = 0;
    int samples = 0;
    int64_t spent = 0;
    for (; samples < fewest_samples || (samples < most_samples && spent <= budget); ++samples) {
        const Segment range = counts_.rows_near(spread(samples));
        const int64_t terms = std::max<int64_t>(counts_.in_rows(range), 1);
        compute(0, range, rows);
        const double yield = static_cast<double>(rows.size) / terms;
        sum += yield;
        sum_of_squares += yield * yield;
        spent += terms;
    }
    const double mean = sum / samples;
    const double error = std::sqrt(std::max(sum_of_squares / samples - mean * mean, 0.0) / samples);
    const double generous = (mean * (1.02 + 2.0 / samples) + 3 * error) * terms();
    return std::min({generous, counts_.most(), double(job_.a.rows) * job_.b.columns});
}

// A bound that is not far out is better than an estimate: pages that stay unused cost nothing,
// while too few cost a copy.
int64_t SparseProduct::room_for(const ComputeRows& compute, double most_entries) {
    const double bound = std::min(most_entries, counts_.most());
    if (bound <= 2.0 * (job_.a.entries + job_.b.entries)) return bound;
    const int64_t estimate = estimate_entries(compute);
    return bound <= 2.0 * estimate ? bound : estimate;
}

// Chunks whose entries fit a core's cache, and enough of them to even out.
std::vector<int64_t> SparseProduct::split(int64_t entries) const {
    constexpr double cached_bytes = 96 << 10;
    const double bytes_per_term = (sum_bytes_ + 4.0) * (entries + 1) / (terms() + 1);
    const int64_t workers = multipliers_.size();
    const int64_t for_balance = workers == 1 ? most_terms : terms() / (24 * workers);
    const double wanted = std::min<double>(cached_bytes / bytes_per_term, for_balance);
    return counts_.split(std::clamp<double>(wanted, fewest_terms, most_terms));
}

CompressedArrays SparseProduct::join_rows(const ComputeRows& compute, int64_t expected) {
    const OrderedResult::Format format{index_dtype_for(job_.a.index, columns_),
                                       job_.is_pattern ? std::nullopt : std::optional(job_.a.dtype),
                                       sum_bytes_, labels_ ? labels_->labels.data() : nullptr};
    OrderedResult result(format, split(expected > 0 ? expected : terms()), multipliers_.size(),
                         expected);
    parallel_chunks_in_order(result.chunks(), multipliers_.size(), [&](int64_t chunk, int worker) {
        result.add(chunk, worker, [&](int64_t begin, int64_t end, RowBuffer& rows) {
            compute(worker, {begin, end}, rows);
        });
    });
    return result.finish();
}

CompressedArrays SparseProduct::multiply() {
    group_b();
    const ComputeRows compute = [&](int worker, Segment rows, RowBuffer& out) {
        multiplier(worker).multiply(rows.begin, rows.end, out);
    };
    return join_rows(compute, estimate_entries(compute));
}

CompressedArrays SparseProduct::multiply_inside() {
    const ComputeRows compute = [&](int worker, Segment rows, RowBuffer& out) {
        multiplier(worker).multiply_inside(rows.begin, rows.end, out);
    };
    return join_rows(compute, room_for(compute, job_.mask.entries));
}

CompressedArrays SparseProduct::multiply_filtered(
    const std::function<std::unique_ptr<RowFilter>()>& make, int64_t most_per_row) {
    constexpr int64_t terms_per_piece = 1 << 13;
    group_b();
    std::vector<std::unique_ptr<RowFilter>> filters(multipliers_.size());
    std::vector<RowBuffer> pieces(multipliers_.size(), RowBuffer(sum_bytes_));
    const ComputeRows compute = [&](int worker, Segment rows, RowBuffer& out) {
        if (!filters[worker]) filters[worker] = make();
        out.size = 0;
        out.offsets.assign(1, 0);
        for (int64_t row = rows.begin, next; row < rows.end; row = next) {
            next = std::min(counts_.row_after(row, terms_per_piece), rows.end);
            multiplier(worker).multiply(row, next, pieces[worker]);
            filters[worker]->append(pieces[worker], row, out);
        }
    };
    return join_rows(compute, most_per_row < columns_
                                  ? room_for(compute, double(most_per_row) * job_.a.rows)
                                  : estimate_entries(compute));
}

void SparseProduct::multiply_densely(Array& out) {
    constexpr int64_t bytes_per_piece = 16 << 10;
    constexpr int64_t bytes_per_chunk = 16 << 20;
    group_b();
    const int64_t row_bytes = columns_ * sum_bytes_;
    const int workers = workers_for(2 * terms() + out.size / 2);
    multipliers_.resize(workers);
    const int64_t rows_per_piece = bytes_per_piece / row_bytes + 1;
    const int64_t most_rows = std::min(bytes_per_chunk / row_bytes, job_.a.rows / (16 * workers));
    const std::vector<int64_t> bounds = counts_.split(
        std::clamp(terms() / (16 * workers), fewest_terms, most_terms), most_rows + 1);
    std::vector<RowBuffer> pieces(workers, RowBuffer(sum_bytes_));
    parallel_chunks(bounds.size() - 1, workers, [&](int64_t chunk, int worker) {
        RowBuffer& rows = pieces[worker];
        for (int64_t row = bounds[chunk]; row < bounds[chunk + 1]; row += rows_per_piece) {
            const int64_t end = std::min(row + rows_per_piece, bounds[chunk + 1]);
            multiplier(worker).multiply_densely(row, end, rows);
            write_out(out, row * columns_, rows.values<char>(), rows.size);
        }
    });
}

Array SparseProduct::fill(const Array& indptr, const Array& indices) {
    group_b();
    const Array columns = labels_ ? labels_->renumber(indices) : indices;
    const Csr pattern = csr_of({indptr, columns, {}, job_.b.columns}, true);
    if (row_start(pattern, 0) != 0 || row_start(pattern, pattern.rows) != pattern.entries)
        raise_if(Fault::bad_indptr);

    Array data = Device().allocate(pattern.entries, job_.a.dtype);
    const std::vector<int64_t> bounds = split(pattern.entries);
    std::vector<RowBuffer> buffers(multipliers_.size(), RowBuffer(sum_bytes_));
    parallel_chunks(bounds.size() - 1, multipliers_.size(), [&](int64_t chunk, int worker) {
        RowBuffer& rows = buffers[worker];
        const int64_t first = rows.read_pattern(pattern, bounds[chunk], bounds[chunk + 1]);
        multiplier(worker).fill(bounds[chunk], bounds[chunk + 1], rows);
        write_out(data, first, rows.values<char>(), rows.size);
    });
    return data;
}

}  // namespace nps
