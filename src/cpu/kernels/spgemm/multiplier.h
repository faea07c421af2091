// What the host code of the sparse product asks of its kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "kernels/common/values/values.h"
#include "src/cpu/isa.h"
#include "src/cpu/kernels/csr.h"
#include "src/cpu/products/row_buffer.h"

namespace nps {

// The type in which a dtype's terms are added. Integers wrap the same way when narrowed, and a sum
// of ones is never zero, so twelve dtypes share seven kernels.
template <class T>
using SumOf = std::conditional_t<is_bool<T>, float,
                                 std::conditional_t<is_integer<T>, int64_t, Accumulator<T>>>;

// The result's columns are handled in aligned groups that fill this many bytes with sums.
constexpr int group_bytes = 32;

// B with each row's entries gathered into groups, so that a term of the product is one vector
// operation for a whole group. A lane without an entry holds -0.0, which no entry does.
struct GroupedRows {
    struct Row {
        int64_t begin;
        int32_t count;
        int32_t first_group;
        int32_t last_group;
        bool fits_32_bits;      // of integer values
        bool is_like_previous;  // has the groups of the row before, and is stored after it
    };

    Row* rows;
    int32_t* groups;
    void* values;
};

// b.columns fits int32.
struct ProductJob {
    Csr a;
    Csr b;
    bool is_pattern;  // every value counts as a float32 one, and no data is read
    bool keep_zeros;  // only for floating-point sums
    Csr mask{};       // a pattern of at least B's columns, for `multiply_inside`
    const GroupedRows* grouped = nullptr;
};

// One thread's scratch memory and kernels. A RowBuffer given to it has room for sums, and comes
// back with values of the operands' dtype.
class RowMultiplier {
  public:
    virtual ~RowMultiplier() = default;

    // Computes rows [begin, end), sorted.
    virtual void multiply(int64_t begin, int64_t end, RowBuffer& out) = 0;

    // Computes the values alone, for the pattern in `out`. keep_zeros must be false.
    virtual void fill(int64_t begin, int64_t end, RowBuffer& out) = 0;

    // Computes the entries that the mask has too. keep_zeros must be false.
    virtual void multiply_inside(int64_t begin, int64_t end, RowBuffer& out) = 0;

    // Computes every element of the rows, as values without columns. keep_zeros must be false.
    virtual void multiply_densely(int64_t begin, int64_t end, RowBuffer& out) = 0;

    virtual bool can_use_groups() const = 0;

    // Reads rows [begin, end) of B, and returns at least the number of groups that they make.
    virtual int64_t count_groups(int64_t begin, int64_t end) = 0;

    // Writes the rows last counted, of which `row` is the first, starting with group `position`.
    virtual void write_groups(int64_t row, int64_t position, GroupedRows& to) = 0;
};

NPS_ISA_ENTRY(std::unique_ptr<RowMultiplier> make_multiplier(const ProductJob& job));

}  // namespace nps
