// What the structure primitives offer to other host code, and their tunable steps. A step's
// operands have been checked for size and dtype, and it waits only if its primitive does.
#pragma once

#include <optional>

#include "src/primitives/compressed.h"
#include "src/primitives/tunable.h"

namespace nps {

// The counts.size + 1 exclusive prefix sums of int32 or int64 counts, as `dtype`, which the caller
// knows to be wide enough. It does not wait for the device.
Array scan_counts(Device& device, const Array& counts, DType dtype);

struct Offsets {
    Array indptr;
    int64_t total;
};

// Likewise for a total that is not known: waits once, and widens `dtype` to int64 if need be.
Offsets size_output(Device& device, const Array& counts, DType dtype);

Array expand_indptr(Device& device, const Array& indptr, int64_t entries);

// A copy of some keys, and beside each the position that it came from.
struct NumberedKeys {
    Array keys;
    Array order;
};

// Both arrays have `dtype`, which must hold every position and every key below `limit`. A key
// outside [0, limit) raises `fault`.
NumberedKeys number_keys(Device& device, const Array& keys, int64_t limit, Fault fault,
                         DType dtype);

// Stably, and in place.
void sort_by_key(Device& device, NumberedKeys& numbered);

// Writes the prefix sums of scan_counts, and returns the last as one exact int64.
NPS_TUNABLE(Array, scan, const Array& counts, Array& offsets);

// Returns inspection::kinds counts for each of any number of parts.
NPS_TUNABLE(Array, count_flaws, const Array& indptr, const Array& indices, int64_t columns,
            int64_t base);

// The result has indptr's dtype, which holds every row.
NPS_TUNABLE(Array, expand_rows, const Array& indptr, int64_t entries);

// With no mask, keeps the entries that are not zero. Waits, unless their number is `known`.
NPS_TUNABLE(CompressedArrays, keep_entries, const Array& indptr, const Array& indices,
            const Array& data, const std::optional<Array>& mask, std::optional<int64_t> known);

NPS_TUNABLE(CompressedArrays, sum_duplicates, const Array& indptr, const Array& indices,
            const Array& data);

NPS_TUNABLE(CompressedArrays, select_rows, const Array& indptr, const Array& indices,
            const Array& data, const Array& listed);

// Whether a table over all columns is in proportion to the entries and chosen columns together.
inline bool affords_table(int64_t columns, int64_t work) { return columns / 4 <= work; }

// The index dtype holds every column, and every place among the chosen.
NPS_TUNABLE(CompressedArrays, select_columns, const Array& indptr, const Array& indices,
            const Array& data, int64_t columns, const Array& chosen);

// The positions first, first + step, and so on.
struct Slice {
    int64_t first;
    int64_t step;
    int64_t count;
};

// The slice of rows lies within the matrix, which is `columns` wide.
NPS_TUNABLE(CompressedArrays, slice_block, const Array& indptr, const Array& indices,
            const Array& data, int64_t columns, Slice of_rows, Slice of_columns);

NPS_TUNABLE(CompressedArrays, bucket, const Array& keys, const Array& indices, const Array& data,
            int64_t rows);

NPS_TUNABLE(CompressedArrays, transpose, const Array& indptr, const Array& indices,
            const Array& data, int64_t columns);

NPS_TUNABLE(Array, scatter_reduce, const std::string& operation, const Array& keys,
            const std::optional<Array>& data, int64_t size);

// There is at least one segment. If indptr is broken, reports it and moves nothing.
NPS_TUNABLE(void, sort_segments, const Array& indptr, Array& keys, Array& data, int64_t base);

// A dense matrix as lines of consecutive elements, which start `stride` apart.
struct DenseLines {
    int64_t count;
    int64_t length;
    int64_t stride;
};

// The `lines` of `out` are the matrix's rows if `by_rows`, else its columns.
NPS_TUNABLE(void, to_dense, const Array& indptr, Array indices, Array data, int64_t base,
            int64_t columns, Array& out, DenseLines lines, bool by_rows);

enum class Combine : int32_t;

// Two matrices with the same rows and dtypes, whose index dtype holds their union's size.
struct MergeOperands {
    int64_t steps() const { return rows + a_data.size + b_data.size; }

    int64_t rows;
    Array a_indptr, a_indices, a_data;
    Array b_indptr, b_indices, b_data;
};

NPS_TUNABLE(CompressedArrays, merge, Combine operation, const MergeOperands& operands);

// indptr, indices, and each operand's values.
using AlignedArrays = std::tuple<Array, Array, Array, Array>;

NPS_TUNABLE(AlignedArrays, align, const MergeOperands& operands);

}  // namespace nps
