#pragma once

#include <vector>

#include "src/cpu/kernels/csr.h"

namespace nps {

struct RowRange {
    int64_t begin;
    int64_t end;
};

// How the terms of A @ B are spread over A's entries. A bad index counts as no terms here, and is
// reported by the kernel that meets it.
class TermCounts {
  public:
    TermCounts(const Csr& a, const Csr& b);

    int64_t total() const { return before_.back(); }
    int64_t in_rows(RowRange rows) const;

    // A few rows at this fraction of the way through the terms.
    RowRange rows_near(double fraction) const;

    // The bounds of ranges of rows with about this many terms each, and not too many rows.
    std::vector<int64_t> split(int64_t terms) const;

  private:
    int64_t in_entries(int64_t begin, int64_t end) const;

    const Csr a_;
    const Csr b_;
    const int64_t granule_;
    std::vector<int64_t> before_;  // the terms before each granule of entries
};

}  // namespace nps
