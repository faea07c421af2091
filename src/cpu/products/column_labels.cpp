#include "src/cpu/products/column_labels.h"

#include <algorithm>
#include <numeric>

#include "src/backend/dispatch.h"
#include "src/cpu/memory.h"

namespace nps {
namespace {

struct Entry {
    uint64_t column;
    int64_t position;
};

// From the pool, which makes room when memory is short, or says how much it lacks.
class Entries {
  public:
    explicit Entries(int64_t size) : memory_(allocate_host(size * sizeof(Entry))), size_(size) {}

    int64_t size() const { return size_; }
    Entry* begin() const { return static_cast<Entry*>(memory_.get()); }
    Entry* end() const { return begin() + size_; }
    Entry& operator[](int64_t i) const { return begin()[i]; }

  private:
    std::shared_ptr<void> memory_;
    int64_t size_;
};

// Least significant digit first.
void sort_by_column(Entries& entries, uint64_t columns) {
    const int digit_bits = entries.size() < 4096 ? 6 : 11;
    const uint64_t mask = (1 << digit_bits) - 1;
    const int passes = (64 - __builtin_clzll(columns | 1) + digit_bits - 1) / digit_bits;
    Entries sorted(entries.size());
    for (int pass = 0; pass < passes; ++pass) {
        check_interrupt();
        const int shift = pass * digit_bits;
        std::vector<int64_t> next(mask + 2);
        for (const Entry& entry : entries) ++next[(entry.column >> shift & mask) + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        for (const Entry& entry : entries) sorted[next[entry.column >> shift & mask]++] = entry;
        std::swap(entries, sorted);
    }
}

}  // namespace

bool is_too_wide(const Csr& matrix) {
    return matrix.columns > INT32_MAX || matrix.columns > (1 << 16) + 8 * matrix.entries;
}

ColumnLabels::ColumnLabels(const Csr& matrix)
    : columns(matrix.columns), indices(Device().allocate(matrix.entries, matrix.index)) {
    record_kernel("spgemm_renumber");
    with_index(matrix.index, [&](auto index) {
        using Index = NPS_TYPE(index);
        Entries entries(matrix.entries);
        for (int64_t i = 0; i < matrix.entries; ++i) {
            const int64_t column = load_once(static_cast<const Index*>(matrix.indices), i);
            if (!within(column, matrix.columns)) raise_if(Fault::bad_index);
            entries[i] = {static_cast<uint64_t>(column), i};
        }
        sort_by_column(entries, matrix.columns);
        for (const Entry& entry : entries) {
            if (labels.empty() || labels.back() != int64_t(entry.column))
                labels.push_back(entry.column);
            indices.out<Index>()[entry.position] = labels.size() - 1;
        }
    });
    if (labels.size() > INT32_MAX) {
        throw Error(ErrorKind::overflow,
                    "the right operand of a product may have entries in at most 2**31 - 1 columns");
    }
}

Array ColumnLabels::renumber(const Array& others) const {
    Array renumbered = Device().allocate(others.size, others.dtype);
    with_index(others.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        parallel_ranges({others.size, 32 * others.size}, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i) {
                const int64_t column = load_once(others.in<Index>(), i);
                const auto found = std::lower_bound(labels.begin(), labels.end(), column);
                const bool known = found != labels.end() && *found == column;
                renumbered.out<Index>()[i] = known                     ? found - labels.begin()
                                             : within(column, columns) ? labels.size()
                                                                       : -1;
            }
        });
    });
    return renumbered;
}

}  // namespace nps
