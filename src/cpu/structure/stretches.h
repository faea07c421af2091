// Adjacent rows cut into stretches that fit the cache, each of which keeps some of its entries.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/common/structure/tile.h"
#include "src/backend/error.h"
#include "src/cpu/device.h"
#include "src/cpu/kernels/csr.h"

namespace nps {

inline constexpr int64_t steps_per_stretch = 1 << 13;

struct Stretch {
    int64_t size() const { return entries.end - entries.begin; }

    Segment rows, entries;
    int64_t kept, destination;
};

// Whole rows, of about `steps_per_stretch` rows and entries together. Only the ends of each are
// checked.
template <class Index>
std::vector<Stretch> cut_stretches(const Index* indptr, Segment rows, int64_t entries) {
    std::vector<Stretch> stretches;
    for (int64_t row = rows.begin, p = load_once(indptr, row); row < rows.end;) {
        const int64_t reach = last_start_at_most(StepsBeforeRow<Index>{indptr + row},
                                                 rows.end - row + 1, add(p, steps_per_stretch));
        const int64_t next = row + std::max<int64_t>(reach, 1), end = load_once(indptr, next);
        if (!within(Segment{p, end}, entries)) raise_if(Fault::bad_indptr);
        stretches.push_back({{row, next}, {p, end}, 0, 0});
        row = next;
        p = end;
    }
    return stretches;
}

// On as many threads as `steps` repay.
template <class Visit>
void for_each_stretch(std::vector<Stretch>& stretches, int64_t steps, const Visit& visit) {
    parallel_ranges({int64_t(stretches.size()), steps}, [&](int64_t begin, int64_t end) {
        for (int64_t k = begin; k < end; ++k) visit(stretches[k]);
    });
}

// Gives each stretch the destination of what it keeps, and returns the total.
inline int64_t lay_end_to_end(std::vector<Stretch>& stretches) {
    int64_t total = 0;
    for (Stretch& stretch : stretches) {
        stretch.destination = total;
        total += stretch.kept;
    }
    return total;
}

template <class Index>
void check_rises(const Index* indptr, Segment rows) {
    Index falls = 0;
    for (int64_t i = rows.begin; i < rows.end; ++i) falls |= indptr[i + 1] < indptr[i];
    if (falls) raise_if(Fault::bad_indptr);
}

}  // namespace nps
