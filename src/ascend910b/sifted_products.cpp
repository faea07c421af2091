// The masked and the top-k product: the plain one, with a sieve in its last kernel. The rows are
// halved until what that has to hold is no more than the operands and the result so far.
#include <vector>

#include "kernels/ascend910b/vector/sorter.h"
#include "src/ascend910b/spgemm_slab.h"
#include "src/ascend910b/structure.h"
#include "src/primitives/fused/parts.h"

namespace nps {
namespace vec::spgemm {
namespace {

// Below this many entries, a slab's launches and waits would cost far more than its work.
constexpr int64_t kLeastBudget = 1 << 18;

// The product of a long row is held twice while it is sorted, and is to take half the budget.
constexpr int64_t kLongWeight = 4;

class SiftedProduct {
  public:
    // `wanted` is null for a masked product.
    SiftedProduct(Device& device, const Operand& a, const Operand& b, const Sifting& sifting,
                  const Largest* wanted)
        : device_(device),
          product_(narrow(device, a, b, Wanted::nonzero_sums)),
          wanted_(wanted),
          budget_(std::max(a.data.size + b.data.size + sifting.mask_indices.size, kLeastBudget)) {
        product_.sifting = sifting;
        add({0, a.rows()}, {0, a.data.size});
    }

    const std::vector<CompressedArrays>& slabs() const { return slabs_; }

  private:
    void add(Segment rows, Segment entries) {
        const std::optional<Slab::Halves> halves = multiply_or_halve(rows, entries);
        if (!halves) return;
        const int64_t row = rows.begin + halves->row, entry = entries.begin + halves->entry;
        add({rows.begin, row}, {entries.begin, entry});
        add({row, rows.end}, {entry, entries.end});
    }

    std::optional<Slab::Halves> multiply_or_halve(Segment rows, Segment entries) {
        Slab slab(device_, product_, rows, entries);
        if (rows.end - rows.begin > 1) {
            if (slab.products() > 1 << 30 || slab.room() > budget_) return slab.halve(false);
            const auto is_too_large = [&] {
                return slab.room() + kLongWeight * slab.long_products() > budget_;
            };
            if (is_too_large()) slab.leave_few_long_rows_to_cores();
            if (is_too_large()) {
                // Halving gains little where one row has most of them.
                const Slab::Halves halves = slab.halve(true);
                if (2 * halves.middle_length <= slab.long_products()) return halves;
            }
        } else if (slab.products() > INT32_MAX) {
            throw out_of_memory(checked_product(slab.products(), 4 * (1 + product_.words)),
                                device_.description());
        }
        slab.multiply();
        CompressedArrays kept = slab.join();
        if (wanted_ != nullptr && slab.has_pieces()) {
            const auto [indptr, indices, data] = kept;
            kept = target::topk(device_, {indptr, indices, data, product_.columns}, *wanted_);
        }
        budget_ += std::get<1>(kept).size;
        slabs_.push_back(kept);
        return std::nullopt;
    }

    Device& device_;
    NarrowProduct product_;
    const Largest* wanted_;
    int64_t budget_;
    std::vector<CompressedArrays> slabs_;
};

bool can_sift(const Operand& a, const Operand& b) {
    return fits_tiles(a.rows(), a.data.size) && fits_tiles(b.rows(), b.data.size) &&
           b.columns <= 1 << kKeyBits;
}

CompressedArrays sift(Device& device, const Operand& a, const Operand& b, const Sifting& sifting,
                      const Largest* wanted = nullptr) {
    const CompressedArrays joined =
        join_slabs(device, SiftedProduct(device, a, b, sifting, wanted).slabs(), a.rows());
    return restored(device, a, b, joined);
}

}  // namespace
}  // namespace vec::spgemm

namespace own = vec::spgemm;

CompressedArrays target::masked_spgemm(Device& device, const Operand& a, const Operand& b,
                                       const Operand& mask, bool complement) {
    if (!own::can_sift(a, b) || !vec::fits_tiles(mask.rows(), mask.indices.size)) {
        return generic::masked_spgemm(device, a, b, mask, complement);
    }
    vec::IndptrChecker checker(device);
    own::Sifting sifting;
    sifting.kind = complement ? own::Sifting::Kind::outside_mask : own::Sifting::Kind::inside_mask;
    sifting.mask_indptr = checker.checked(mask.indptr, mask.indices.size);
    sifting.mask_indices = vec::converted(device, mask.indices, DType::int32);
    checker.raise_if_broken();
    return own::sift(device, a, b, sifting);
}

CompressedArrays target::topk_spgemm(Device& device, const Operand& a, const Operand& b,
                                     const Largest& wanted) {
    if (!own::can_sift(a, b) || !is_wide_real(a.data.dtype)) {
        return generic::topk_spgemm(device, a, b, wanted);
    }
    const int64_t k = std::min<int64_t>(wanted.count, 1 << 29);
    return own::sift(device, a, b, {own::Sifting::Kind::largest, k, threshold_bits(wanted), {}, {}},
                     &wanted);
}

}  // namespace nps
