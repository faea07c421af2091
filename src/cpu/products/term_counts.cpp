#include "src/cpu/products/term_counts.h"

#include <algorithm>
#include <numeric>

#include "src/backend/dispatch.h"
#include "src/cpu/products/operand.h"

namespace nps {

TermCounts::TermCounts(const Csr& a, const Csr& b, bool must_be_exact)
    : a_(a),
      b_(b),
      granule_(std::clamp<int64_t>(a.entries / 1024, 1, 128)),
      even_(must_be_exact || b.rows > a.entries ? EvenRows{} : even_rows_of(b)) {
    const int64_t granules = (a.entries + granule_ - 1) / granule_;
    before_.resize(granules + 1);
    parallel_ranges(
        {granules, even_.length ? granules : a.entries}, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i)
                before_[i + 1] = in_entries(i * granule_, std::min(a.entries, (i + 1) * granule_));
        });
    std::partial_sum(before_.begin(), before_.end(), before_.begin());
}

TermCounts::EvenRows TermCounts::even_rows_of(const Csr& matrix) {
    if (matrix.rows == 0 || matrix.entries < matrix.rows) return {};
    const int64_t length = (matrix.entries + matrix.rows / 2) / matrix.rows;
    // The bits of all lengths together bound the longest to within a factor of two.
    const uint64_t longest = with_index(matrix.index, [&](auto index) -> uint64_t {
        using Unsigned = std::make_unsigned_t<NPS_TYPE(index)>;
        const auto* const indptr = static_cast<const Unsigned*>(matrix.indptr);
        Unsigned bits = 0;
        for (int64_t row = 0; row < matrix.rows; ++row) bits |= indptr[row + 1] - indptr[row];
        return bits;
    });
    return longest <= uint64_t(4 * length) ? EvenRows{length, int64_t(longest)} : EvenRows{};
}

int64_t TermCounts::in_entries(int64_t begin, int64_t end) const {
    if (even_.length) return std::max<int64_t>(end - begin, 0) * even_.length;
    return with_index(a_.index, [&](auto index) {
        const auto* const indices = static_cast<const NPS_TYPE(index)*>(a_.indices);
        const auto* const indptr = static_cast<const NPS_TYPE(index)*>(b_.indptr);
        const int64_t rows = b_.rows;
        const uint64_t entries = b_.entries;
        int64_t terms = 0;
        for (int64_t i = begin; i < end; ++i) {
            const int64_t row = load_once(indices, i);
            if (within(row, rows))
                terms += smaller(uint64_t(indptr[row + 1]) - indptr[row], entries);
        }
        return terms;
    });
}

int64_t TermCounts::in_rows(Segment rows) const {
    return in_entries(row_start(a_, rows.begin), row_start(a_, rows.end));
}

Segment TermCounts::rows_near(double fraction) const {
    constexpr int64_t most_rows = 16;
    const auto term = static_cast<int64_t>(fraction * total());
    const auto after = std::upper_bound(before_.begin(), before_.end() - 1, term);
    const int64_t last = std::min(a_.entries, (after - before_.begin()) * granule_) - 1;
    int64_t entry = (after - before_.begin() - 1) * granule_;
    for (int64_t seen = after[-1]; entry < last; ++entry)
        if ((seen += in_entries(entry, entry + 1)) > term) break;
    const int64_t row = std::max<int64_t>(row_from(a_, entry + 1) - 1, 0);
    // Very short rows come several at a time, as one says little.
    Segment rows{row, row + 1};
    while (rows.end < std::min(a_.rows, row + most_rows) && in_rows(rows) < 32 &&
           in_rows({rows.end, rows.end + 1}) < 32) {
        ++rows.end;
    }
    return rows;
}

int64_t TermCounts::row_after(int64_t row, int64_t terms, int64_t most_rows) const {
    constexpr int64_t most_entries = 1 << 15;
    const auto from = before_.begin() + row_start(a_, row) / granule_;
    const auto limit = from + std::min(before_.end() - from, most_entries / granule_);
    const auto to = std::lower_bound(from, limit, *from + terms);
    Csr near = a_;
    near.rows = std::min(a_.rows, row + most_rows);
    return row_from(near, (to - before_.begin()) * granule_, row + 1);
}

std::vector<int64_t> TermCounts::split(int64_t terms, int64_t most_rows) const {
    std::vector<int64_t> bounds{0};
    while (bounds.back() < a_.rows) bounds.push_back(row_after(bounds.back(), terms, most_rows));
    return bounds;
}

}  // namespace nps
