// The masked and the top-k product. Where each row's room is known and small, one pass fills it,
// and what stays zero is dropped. Otherwise a first pass counts. Rows that the pass lists are
// made as heavy ones, and each slab of them is cut down before the next is made.
#include <vector>

#include "kernels/ascend950/spgemm/screened.h"
#include "kernels/ascend950/spgemm/sifted.h"
#include "src/ascend950/heavy_rows.h"
#include "src/ascend950/steps.h"
#include "src/primitives/dense/steps.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace {

using namespace sparse_product;

// What is kept: the `wanted` ones, or else those by the mask.
struct Sifting {
    const Largest* wanted;
    Operand mask;
    bool complement;
};

class SiftedProduct {
  public:
    // The sorter that orders columns also orders the values, so it may need wider keys.
    SiftedProduct(Device& device, const Operand& a, const Operand& b, const Sifting& sifting)
        : device_(device),
          a_(a),
          b_(b),
          sifting_(sifting),
          plan_(plan_products(device, a, b)),
          long_rows_(device.allocate(1 + a.rows(), DType::int64)) {
        Array count = long_rows_.slice(0, 1);
        device.zero(count);
        const bool has_wide_keys = sifting.wanted != nullptr && width_of(a.data.dtype) == 8;
        widen(has_wide_keys ? DType::int64 : index_dtype_for(a.indptr.dtype, b.columns));
    }

    CompressedArrays multiply() {
        const auto [indptr, indices, data] = fill_rooms();
        const DType index = index_dtype_for(a_.indptr.dtype, std::max(b_.columns, data.size));
        return {as(indptr, index), as(indices, index), data};
    }

  private:
    DType index() const { return plan_.sources.dtype; }

    Array as(const Array& array, DType dtype) const {
        return array.dtype == dtype ? array : dense::as_dtype(device_, array, dtype);
    }

    void widen(DType dtype) {
        widen_plan(device_, plan_, dtype);
        if (sifting_.wanted != nullptr) return;
        for (Array* array : {&sifting_.mask.indptr, &sifting_.mask.indices}) {
            *array = as_index(device_, *array, dtype);
        }
    }

    std::optional<Offsets> known_rooms() const {
        if (sifting_.wanted == nullptr) {
            if (sifting_.complement) return std::nullopt;
            return Offsets{sifting_.mask.indptr, sifting_.mask.indices.size};
        }
        const int64_t most = std::min<int64_t>(a_.data.size + b_.data.size, INT32_MAX);
        const int64_t k = sifting_.wanted->count;
        if (k > most / a_.rows()) return std::nullopt;
        Array starts = device_.allocate(a_.rows() + 1, index());
        dense::target::iota(device_, 0, k, starts);
        return Offsets{starts, k * a_.rows()};
    }

    Offsets counted_rooms() {
        Array counts = device_.allocate(a_.rows(), index());
        device_.zero(counts);
        pass(counts, {}, {}, long_rows_);
        sift_long_rows();
        for (const Slab& slab : slabs_) count_slab(device_, slab, counts);
        const Offsets rooms = size_output(device_, counts, index());
        widen(rooms.indptr.dtype);
        return rooms;
    }

    CompressedArrays fill_rooms() {
        const std::optional<Offsets> known = known_rooms();
        const Offsets rooms = known ? *known : counted_rooms();
        Array indices = device_.allocate(rooms.total, index());
        Array data = device_.allocate(rooms.total, a_.data.dtype);
        if (known) device_.zero(data);
        if (rooms.total > 0) pass(rooms.indptr, indices, data, known ? long_rows_ : Array());
        if (known) sift_long_rows();
        Array zeros = device_.allocate(1, DType::int64);
        device_.zero(zeros);
        for (const Slab& slab : slabs_)
            place_slab(device_, slab, rooms.indptr, indices, data, zeros);
        if (!known && (slabs_.empty() || device_.read(zeros, 0) == 0)) {
            return {rooms.indptr, indices, data};
        }
        return target::keep_entries(device_, rooms.indptr, indices, data, std::nullopt,
                                    std::nullopt);
    }

    void pass(Array starts, Array indices, Array data, Array long_rows) const {
        const BlockGrid grid = grid_for(device_, plan_);
        with_index(index(), [&](auto index) {
            with_wide_real(a_.data.dtype, [&](auto value) {
                using Index = NPS_TYPE(index);
                using T = NPS_TYPE(value);
#define NPS_SIFT(name, entry, ...)                                                                 \
    NPS_LAUNCH(device_, name, (entry<Index, T>), grid.blocks, ub_bytes, grid.threads,              \
               plan_.a_indptr.in<Index>(), plan_.offsets.in<int64_t>(), plan_.sources.in<Index>(), \
               plan_.b_indices.in<Index>(), plan_.rows(), plan_.sources.size, plan_.columns,       \
               device_.fault_word(), a_.data.in<T>(), b_.data.in<T>(), starts.out<Index>(),        \
               indices.out<Index>(), or_null<T>(data), or_null<int64_t>(long_rows), __VA_ARGS__)
                const size_t ub_bytes = kValueBytesPerThread<Index, T> * grid.threads;
                const Operand& mask = sifting_.mask;
                if (sifting_.complement) {
                    NPS_SIFT("spgemm_masked", sift_unmasked, mask.indptr.in<Index>(),
                             mask.indices.in<Index>(), mask.indices.size);
                } else if (sifting_.wanted == nullptr) {
                    NPS_SIFT("spgemm_masked", screen, mask.indices.in<Index>(), mask.indices.size);
                } else if constexpr (sizeof(Index) >= sizeof(T)) {
                    NPS_SIFT("spgemm_topk", sift_largest, sifting_.wanted->count,
                             threshold_bits(*sifting_.wanted));
                }
#undef NPS_SIFT
            });
        });
    }

    // A term takes about four times an entry's room while it is sorted and summed. Waits.
    void sift_long_rows() {
        constexpr int64_t kFewestTerms = 1 << 16;
        const int64_t count = device_.read(long_rows_, 0);
        if (count > a_.rows()) raise_if(Fault::changed);
        if (count == 0) return;
        const int64_t most = std::max((a_.data.size + b_.data.size) / 4, kFewestTerms);
        multiply_heavy_rows(device_, plan_, a_.data, b_.data, long_rows_.slice(1, 1 + count), most,
                            [&](const Slab& slab) { slabs_.push_back(sifted(slab)); });
    }

    // Under a mask, sums of zero stay until they are placed.
    Slab sifted(const Slab& slab) const {
        const DType dtype = index_dtype_for(slab.columns.dtype, slab.columns.size);
        Operand rows = {as(slab.starts, dtype), as(slab.columns, dtype), slab.sums, b_.columns};
        const auto replace = [&](const CompressedArrays& kept) {
            std::tie(rows.indptr, rows.indices, rows.data) = kept;
        };
        if (sifting_.wanted == nullptr) {
            replace(keep_masked(device_, rows, slab.rows, sifting_.mask, sifting_.complement));
        } else {
            Array has_cut = device_.allocate(1, DType::int32);
            device_.zero(has_cut);
            replace(keep_largest(device_, rows, *sifting_.wanted, true, has_cut));
            replace(target::topk(device_, rows, *sifting_.wanted));
        }
        return {slab.rows, as(rows.indptr, DType::int64), rows.indices, rows.data};
    }

    Device& device_;
    const Operand& a_;
    const Operand& b_;
    Sifting sifting_;
    ProductPlan plan_;
    Array long_rows_;
    std::vector<Slab> slabs_;
};

bool can_sift(const Operand& a) { return a.rows() > 0 && is_wide_real(a.data.dtype); }

}  // namespace

CompressedArrays target::masked_spgemm(Device& device, const Operand& a, const Operand& b,
                                       const Operand& mask, bool complement) {
    if (!can_sift(a)) return generic::masked_spgemm(device, a, b, mask, complement);
    return SiftedProduct(device, a, b, {nullptr, mask, complement}).multiply();
}

CompressedArrays target::topk_spgemm(Device& device, const Operand& a, const Operand& b,
                                     const Largest& wanted) {
    if (!can_sift(a)) return generic::topk_spgemm(device, a, b, wanted);
    return SiftedProduct(device, a, b, {&wanted, {}, false}).multiply();
}

}  // namespace nps
