#pragma once

#include <vector>

#include "src/cpu/kernels/csr.h"

namespace nps {

// How the terms of A @ B are spread over A's entries. A bad index counts as no terms here, and is
// reported by the kernel that meets it.
class TermCounts {
  public:
    // Unless it must be exact, rows of B that are all of a like length count as equally long.
    TermCounts(const Csr& a, const Csr& b, bool must_be_exact);

    int64_t total() const { return before_.back(); }
    double most() const { return even_.length ? double(even_.longest) * a_.entries : total(); }
    int64_t in_rows(Segment rows) const;

    // A few rows at this fraction of the way through the terms.
    Segment rows_near(double fraction) const;

    // The end of a range of rows from `row` with about this many terms, and not too many rows.
    int64_t row_after(int64_t row, int64_t terms, int64_t most_rows = usual_most_rows) const;

    // The bounds of such ranges.
    std::vector<int64_t> split(int64_t terms, int64_t most_rows = usual_most_rows) const;

  private:
    static constexpr int64_t usual_most_rows = 4096;

    struct EvenRows {
        int64_t length = 0;  // 0 if they are not even
        int64_t longest = 0;
    };

    static EvenRows even_rows_of(const Csr& matrix);
    int64_t in_entries(int64_t begin, int64_t end) const;

    const Csr a_;
    const Csr b_;
    const int64_t granule_;
    const EvenRows even_;
    std::vector<int64_t> before_;  // the terms before each granule of entries
};

}  // namespace nps
