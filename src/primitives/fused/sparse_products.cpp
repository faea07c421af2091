// The generic fused sparse products: the plain one on a slab of rows at a time, each cut down or
// written out before the next is made.
#include <algorithm>
#include <vector>

#include "kernels/common/fused/slabs.h"
#include "src/primitives/dense/steps.h"
#include "src/primitives/dense/whole_arrays.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace {

// Below this a slab's launches would cost far more than its terms.
constexpr int64_t lightest_slab = 1 << 13;

// A term takes several times an entry's room while it is being sorted and summed.
int64_t slab_weight_beside(int64_t entries) { return std::max(lightest_slab, entries / 8); }

void shift_into(Device& device, const Array& from, int64_t shift, Array to) {
    with_index(to.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<ShiftIndices<Index>>(to.size, from.in<Index>(), shift, to.out<Index>());
    });
}

Offsets weigh_rows(Device& device, const Operand& a, const Operand& b) {
    Array weights = device.allocate(a.rows(), DType::int64);
    with_index(a.indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<WeighRows<Index>>({a.rows(), a.indices.size}, a.indptr.in<Index>(),
                                        a.indices.in<Index>(), a.indices.size, b.indptr.in<Index>(),
                                        b.rows(), b.indices.size, weights.out<int64_t>());
    });
    return size_output(device, weights, DType::int64);
}

// Calls visit(first row, those rows of a @ b) for slabs that cover the rows in order. The slab that
// starts at a row ends at end_of(row).
template <class End, class Visit>
void for_each_slab(Device& device, const Operand& a, const Operand& b, End end_of, Visit visit) {
    const auto product_of = [&](const Operand& rows) {
        const auto [indptr, indices, data] = target::spgemm(device, rows, b, false);
        return Operand{indptr, indices, data, b.columns};
    };
    int64_t first = 0, begin = 0;
    do {
        const int64_t next = end_of(first);
        if (next - first == a.rows()) return visit(0, product_of(a));
        const int64_t end = device.read(a.indptr, next);
        if (end < begin || end > a.indices.size) raise_if(Fault::bad_indptr);
        Array indptr = device.allocate(next - first + 1, a.indptr.dtype);
        shift_into(device, a.indptr.slice(first, next + 1), -begin, indptr);
        visit(first, product_of({indptr, a.indices.slice(begin, end), a.data.slice(begin, end),
                                 a.columns}));
        first = next;
        begin = end;
    } while (first < a.rows());
}

// The product, with each slab replaced by thin(its first row, the slab).
template <class Thin>
CompressedArrays thinned_product(Device& device, const Operand& a, const Operand& b, Thin thin) {
    std::vector<CompressedArrays> slabs;
    const int64_t most = slab_weight_beside(a.data.size + b.data.size);
    const Offsets weights = weigh_rows(device, a, b);
    const auto end_of = [&](int64_t first) {
        return weights.total <= most ? a.rows() : end_of_slab(device, weights.indptr, first, most);
    };
    for_each_slab(device, a, b, end_of,
                  [&](int64_t first, const Operand& slab) { slabs.push_back(thin(first, slab)); });
    return join_slabs(device, slabs, a.rows());
}

}  // namespace

int64_t end_of_slab(Device& device, const Array& weight_before, int64_t first, int64_t most) {
    Array found = device.allocate(1, DType::int64);
    device.launch<FindSlabEnd>(1, weight_before.in<int64_t>(), weight_before.size - 1, first, most,
                               found.out<int64_t>());
    return device.read(found, 0);
}

CompressedArrays join_slabs(Device& device, const std::vector<CompressedArrays>& slabs,
                            int64_t rows) {
    if (slabs.size() == 1) return slabs[0];
    int64_t entries = 0;
    DType index = DType::int32;
    for (const auto& [indptr, indices, data] : slabs) {
        entries += data.size;
        index = index_dtype_for(wider_index(index, indices.dtype), entries);
    }
    Result out(device, rows, entries, index, std::get<2>(slabs[0]).dtype);
    int64_t first = 0, begin = 0;
    for (const auto& [indptr, indices, data] : slabs) {
        const int64_t end = begin + data.size;
        shift_into(device, as_index(device, indptr, index), begin,
                   out.indptr.slice(first, first + indptr.size));
        copy_into(device, out.indices.slice(begin, end), as_index(device, indices, index));
        copy_into(device, out.data.slice(begin, end), data);
        first += indptr.size - 1;
        begin = end;
    }
    return std::move(out).arrays();
}

CompressedArrays keep_masked(Device& device, const Operand& slab, const Array& mask_rows,
                             const Operand& mask, bool complement) {
    Array kept = device.allocate(slab.data.size, DType::boolean);
    const Work work = tiles_for(slab.rows() + kept.size);
    with_index(slab.indptr.dtype, [&](auto index) {
        with_index(mask.indptr.dtype, [&](auto mask_index) {
            using Index = NPS_TYPE(index);
            using MaskIndex = NPS_TYPE(mask_index);
            device.launch<MarkMasked<Index, MaskIndex>>(
                work, work.items, slab.indptr.in<Index>(), slab.rows(), slab.indices.in<Index>(),
                kept.size, mask_rows.in<int64_t>(), mask.indptr.in<MaskIndex>(),
                mask.indices.in<MaskIndex>(), mask.indices.size, complement, kept.out<uint8_t>());
        });
    });
    return target::keep_entries(device, slab.indptr, slab.indices, slab.data, kept, std::nullopt);
}

// A slab's product has no more entries than its part of `out`, however many terms make them.
void generic::dense_spgemm(Device& device, const Operand& a, const Operand& b, Array& out) {
    constexpr int64_t fewest_cells = 1 << 24;
    const int64_t rows = divide_up(std::max(out.size / 8, fewest_cells), b.columns);
    const auto end_of = [&](int64_t first) { return std::min(first + rows, a.rows()); };
    for_each_slab(device, a, b, end_of, [&](int64_t first, const Operand& slab) {
        Array part = out.slice(first * b.columns, (first + slab.rows()) * b.columns);
        target::to_dense(device, slab.indptr, slab.indices, slab.data, 0, b.columns, part,
                         {slab.rows(), b.columns, b.columns}, true);
    });
}
NPS_GENERIC(dense_spgemm);

CompressedArrays generic::masked_spgemm(Device& device, const Operand& a, const Operand& b,
                                        const Operand& mask, bool complement) {
    return thinned_product(device, a, b, [&](int64_t first, const Operand& slab) {
        Array rows = device.allocate(slab.rows(), DType::int64);
        dense::target::iota(device, first, 1, rows);
        return keep_masked(device, slab, rows, mask, complement);
    });
}
NPS_GENERIC(masked_spgemm);

CompressedArrays generic::topk_spgemm(Device& device, const Operand& a, const Operand& b,
                                      const Largest& wanted) {
    return thinned_product(device, a, b, [&](int64_t, const Operand& slab) {
        return target::topk(device, slab, wanted);
    });
}
NPS_GENERIC(topk_spgemm);

}  // namespace nps
