// The kernels read int32 indices, and values of whole words, so other operands are converted first.
// They want room for every product, so a large product goes through them in slabs of rows.
#include "kernels/ascend910b/scalar/spgemm.h"

#include <algorithm>
#include <vector>

#include "kernels/ascend910b/vector/spgemm/passes.h"
#include "kernels/ascend910b/vector/spgemm/plan.h"
#include "src/ascend910b/convert.h"
#include "src/ascend910b/cores.h"
#include "src/ascend910b/spgemm_slab.h"
#include "src/primitives/dense/steps.h"

namespace nps {
namespace vec::spgemm {
namespace {

// A sum of truths is true if the sum of their ones is not zero.
DType held_as(DType dtype) {
    with_ring(dtype, [](auto) {});
    if (dtype == DType::boolean || accumulator_of(dtype) == DType::float32) return DType::float32;
    if (dtype == DType::uint64) return DType::int64;
    return width_of(dtype) <= 4 ? DType::int32 : dtype;
}

Array values_as(Device& device, Array values, DType dtype) {
    if (width_of(values.dtype) != width_of(dtype)) return dense::as_dtype(device, values, dtype);
    values.dtype = dtype;
    return values;
}

int64_t bytes_of_a_product(const NarrowProduct& product) { return 4 * (1 + product.words); }

int64_t most_in_a_slab(const Device& device, const NarrowProduct& product) {
    constexpr int64_t kPartOfMemory = 8;
    return std::min<int64_t>(device.memory_bytes() / kPartOfMemory / bytes_of_a_product(product),
                             1 << 30);
}

struct SizedSlab {
    Segment rows, entries;
    int64_t size;
};

// Halves the rows until their products fit, and counts the entries of each such slab.
void size_slabs(Device& device, const NarrowProduct& product, Segment rows, Segment entries,
                std::vector<SizedSlab>& sized) {
    if (Slab slab(device, product, rows, entries);
        slab.products() <= most_in_a_slab(device, product) || rows.end - rows.begin == 1) {
        if (slab.products() > INT32_MAX) {
            throw out_of_memory(checked_product(slab.products(), bytes_of_a_product(product)),
                                device.description());
        }
        return sized.push_back({rows, entries, slab.multiply()});
    }
    const int64_t row = (rows.begin + rows.end) / 2;
    const int64_t entry =
        std::clamp(device.read(product.a_indptr, row), entries.begin, entries.end);
    size_slabs(device, product, {rows.begin, row}, {entries.begin, entry}, sized);
    size_slabs(device, product, {row, rows.end}, {entry, entries.end}, sized);
}

// Makes every slab twice, so as never to hold the result twice.
CompressedArrays multiply_in_slabs(Device& device, const NarrowProduct& product) {
    const int64_t rows = product.a_indptr.size - 1;
    std::vector<SizedSlab> slabs;
    size_slabs(device, product, {0, rows}, {0, product.sources.size}, slabs);
    int64_t size = 0;
    for (const SizedSlab& sized : slabs) size += sized.size;
    Array indptr = device.allocate(rows + 1, DType::int64);
    const Array indices = device.allocate(size, DType::int32);
    const Array data = device.allocate(product.words > 0 ? size : 0, product.a_data.dtype);
    int64_t base = 0;
    for (const SizedSlab& sized : slabs) {
        Slab slab(device, product, sized.rows, sized.entries);
        if (slab.products() > INT32_MAX || slab.multiply() != sized.size) raise_if(Fault::changed);
        const int64_t end = base + sized.size;
        const Array starts =
            slab.join(indices.slice(base, end), product.words > 0 ? data.slice(base, end) : data);
        device.launch<scalar::ShiftStarts>(starts.size, starts.in<int32_t>(), base,
                                           indptr.out<int64_t>() + sized.rows.begin);
        base = end;
    }
    return {indptr, indices, data};
}

struct Product {
    Array indptr, indices, data;
    int64_t terms;
};

// The indices are of any width, and the values as they are held.
Product multiply_narrow(Device& device, const Operand& a, const Operand& b, Wanted wanted,
                        int64_t entry_bytes) {
    const NarrowProduct product = narrow(device, a, b, wanted);
    Slab whole(device, product, {0, a.rows()}, {0, a.indices.size});
    const bool fits = whole.products() <= most_in_a_slab(device, product);
    if (fits) {
        whole.multiply();
    } else if (whole.products() > device.memory_bytes() / entry_bytes) {
        require_room_for_product(device, a, b, entry_bytes);
    }
    const auto [indptr, indices, data] = fits ? whole.join() : multiply_in_slabs(device, product);
    return {indptr, indices, data, whole.products()};
}

// For more columns than a sort key holds.
Product multiply_renumbered(Device& device, const Operand& a, const Operand& b, Wanted wanted,
                            int64_t entry_bytes) {
    const int64_t entries = b.indices.size;
    require(entries <= 1 << kKeyBits,
            "on a 910B the right operand of a sparse product cannot have both more than 2^30 "
            "columns and more than 2^30 entries");
    NumberedKeys sorted = number_keys(device, b.indices, b.columns, Fault::bad_index, DType::int64);
    sort_by_key(device, sorted);
    Array ranks = device.allocate(entries, DType::int32);
    device.launch<scalar::RankColumns>(entries, sorted.keys.in<int64_t>(),
                                       sorted.order.in<int64_t>(), entries, ranks.out<int32_t>());
    const Operand ranked{b.indptr, as_index(device, ranks, b.indptr.dtype), b.data, entries};
    Product product = multiply_narrow(device, a, ranked, wanted, entry_bytes);
    Array columns = device.allocate(product.indices.size, DType::int64);
    device.launch<scalar::RestoreColumns>(columns.size, product.indices.in<int32_t>(),
                                          sorted.keys.in<int64_t>(), columns.out<int64_t>());
    product.indices = columns;
    return product;
}

Product multiply(Device& device, const Operand& a, const Operand& b, Wanted wanted) {
    require(std::max({a.rows(), a.indices.size, b.rows(), b.indices.size}) < INT32_MAX,
            "on a 910B each operand of a sparse product must have fewer than 2^31 - 1 rows and "
            "entries");
    const int64_t entry_bytes = width_of(index_dtype_for(a.indptr.dtype, b.columns)) +
                                (wanted != Wanted::pattern ? width_of(a.data.dtype) : 0);
    const auto way = b.columns > 1 << kKeyBits ? multiply_renumbered : multiply_narrow;
    const Product product = way(device, a, b, wanted, entry_bytes);
    const auto [indptr, indices, data] =
        restored(device, a, b, {product.indptr, product.indices, product.data});
    return {indptr, indices, data, product.terms};
}

void compare(Device& device, Array planned, Array found) {
    const DType dtype = wider_index(planned.dtype, found.dtype);
    planned = converted(device, planned, dtype);
    found = converted(device, found, dtype);
    const Spans spans(device, planned.bytes() / 4);
    device.launch<ComparePattern>(spans.work(), spans.length, planned.bytes() / 4,
                                  planned.size == found.size, planned.in<int32_t>(),
                                  found.in<int32_t>());
}

}  // namespace

NarrowProduct narrow(Device& device, const Operand& a, const Operand& b, Wanted wanted) {
    const auto as_int32 = [&](const Array& array) {
        return converted(device, array, DType::int32);
    };
    const int64_t entries = a.indices.size;
    NarrowProduct product{};
    product.a_indptr = as_int32(a.indptr);
    product.b_indices = as_int32(b.indices);
    product.columns = b.columns;
    product.sources = device.allocate(entries, DType::int32);
    product.lengths = device.allocate(entries, DType::int32);
    const Array a_indices = as_int32(a.indices), b_indptr = as_int32(b.indptr);
    const Spans spans(device, entries);
    device.launch<LocateFactors>(spans.work(), spans.length, entries, a_indices.in<int32_t>(),
                                 b_indptr.in<int32_t>(), b.rows(), b.indices.size,
                                 product.sources.out<int32_t>(), product.lengths.out<int32_t>());
    product.form = b.indices.size < 1 << kKeyBits ? kSmallSources : 0;
    if (wanted == Wanted::pattern) return product;
    const DType held = held_as(a.data.dtype);
    product.a_data = values_as(device, a.data, held);
    product.b_data = values_as(device, b.data, held);
    product.words = width_of(held) / 4;
    product.form |= form_of(held, a.data.dtype, product.words) |
                    (wanted == Wanted::nonzero_sums ? kDropsZeros : 0);
    return product;
}

CompressedArrays restored(Device& device, const Operand& a, const Operand& b,
                          const CompressedArrays& narrow) {
    const auto& [indptr, indices, data] = narrow;
    const DType index = index_dtype_for(a.indptr.dtype, std::max(b.columns, indices.size));
    return {converted(device, indptr, index), converted(device, indices, index),
            values_as(device, data, a.data.dtype)};
}

}  // namespace vec::spgemm

namespace own = vec::spgemm;

CompressedArrays target::spgemm(Device& device, const Operand& a, const Operand& b,
                                bool keep_zeros) {
    const own::Product product = own::multiply(
        device, a, b, keep_zeros ? own::Wanted::every_sum : own::Wanted::nonzero_sums);
    return {product.indptr, product.indices, product.data};
}

ProductPattern target::spgemm_pattern(Device& device, const Operand& a, const Operand& b) {
    const own::Product product = own::multiply(device, a, b, own::Wanted::pattern);
    return {product.indptr, product.indices, product.terms};
}

Array target::spgemm_values(Device& device, const Operand& a, const Operand& b, const Array& indptr,
                            const Array& indices) {
    const own::Product product = own::multiply(device, a, b, own::Wanted::every_sum);
    own::compare(device, indptr, product.indptr);
    own::compare(device, indices, product.indices);
    if (product.data.size == indices.size) return product.data;
    return device.allocate(indices.size, a.data.dtype);  // and the next wait raises
}

}  // namespace nps
