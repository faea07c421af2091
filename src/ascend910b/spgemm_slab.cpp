#include "src/ascend910b/spgemm_slab.h"

#include "kernels/ascend910b/vector/spgemm/passes.h"
#include "kernels/ascend910b/vector/spgemm/plan.h"
#include "src/ascend910b/cores.h"

namespace nps::vec::spgemm {

using Kind = Sifting::Kind;

Slab::Slab(Device& device, const NarrowProduct& product, Segment rows, Segment entries)
    : device_(device),
      product_(product),
      first_row_(rows.begin),
      rows_(rows.end - rows.begin),
      entries_(entries),
      numbering_(device.allocate(2 * (rows_ + 1) + entries.end - entries.begin + 1, DType::int32)),
      entry_starts_(numbering_.slice(0, rows_ + 1)),
      starts_(numbering_.slice(rows_ + 1, 2 * (rows_ + 1))),
      offsets_(numbering_.slice(2 * (rows_ + 1), numbering_.size)),
      long_lengths_(device.allocate(rows_, DType::int32)) {
    const Array total =
        target::scan(device, product.lengths.slice(entries.begin, entries.end), offsets_);
    Array summary = device.allocate(4, DType::int64);
    device.zero(summary);
    const Spans spans(device, rows_);
    const Array& mask = product.sifting.mask_indptr;
    device.launch<NumberRows>(
        spans.work(), spans.length, rows_, product.a_indptr.in<int32_t>() + rows.begin,
        entries.begin, entries.end, offsets_.in<int32_t>(), total.in<int64_t>(), product.columns,
        device.vector_cores(), mask.size > 0 ? mask.in<int32_t>() + rows.begin : nullptr,
        product.sifting.kind == Kind::inside_mask ? product.words : 0, entry_starts_.out<int32_t>(),
        starts_.out<int32_t>(), long_lengths_.out<int32_t>(), summary.out<int64_t>());
    int64_t found[4];
    device.stream().download(found, summary.data, sizeof found);
    products_ = rows_ > 0 ? found[0] : 0;
    has_long_rows_ = found[1] != 0;
    has_pieces_ = found[2] != 0;
    may_spare_sort_ = found[3] == 0 && mask.size == 0;
    room_ = std::min(products_, room_by_sieve());
}

// What the sieve's `room_before` gives at the end.
int64_t Slab::room_by_sieve() const {
    const Sifting& sifting = product_.sifting;
    if (sifting.kind == Kind::largest) {
        const int64_t pieces = std::min<int64_t>(products_, INT32_MAX) / kOnePiece;
        return sifting.k * (rows_ + pieces + 2 * device_.vector_cores());
    }
    if (sifting.kind != Kind::inside_mask) return products_;
    const Array& indptr = sifting.mask_indptr;
    if (rows_ == indptr.size - 1) return sifting.mask_indices.size;
    return device_.read(indptr, first_row_ + rows_) - device_.read(indptr, first_row_);
}

int64_t Slab::long_products() {
    if (!has_long_rows_) return 0;
    if (!long_starts_) long_starts_ = size_output(device_, long_lengths_, DType::int32);
    return long_starts_->total;
}

void Slab::leave_few_long_rows_to_cores() {
    if (may_spare_sort_ && long_products() <= products_ / 8) has_long_rows_ = false;
}

Slab::Halves Slab::halve(bool by_long_rows) const {
    if (products_ > INT32_MAX) return {rows_ / 2, device_.read(entry_starts_, rows_ / 2), 0};
    const Array& starts = by_long_rows ? long_starts_->indptr : starts_;
    Array found = device_.allocate(3, DType::int64);
    device_.launch<HalveRows>(1, starts.in<int32_t>(), entry_starts_.in<int32_t>(), rows_,
                              found.out<int64_t>());
    Halves halves;
    device_.stream().download(&halves, found.data, sizeof halves);
    return halves;
}

template <class Kernel, class... Arguments>
void Slab::launch_pass(int64_t cores, Arguments... arguments) const {
    launch_on_cores<Kernel>(
        device_, cores, numbering_.in<int32_t>(), product_.sources.in<int32_t>() + entries_.begin,
        product_.a_data.in<int32_t>() + entries_.begin * product_.words,
        product_.b_indices.in<int32_t>(), product_.b_data.in<int32_t>(), product_.columns,
        product_.form | (room_ < products_ ? kRoomBySieve : 0), rows_, arguments...);
}

Array Slab::allocate_values(int64_t size) const {
    return product_.words > 0 ? device_.allocate(size, product_.a_data.dtype) : Array{};
}

Slab::LongRows Slab::sort_long_rows() {
    const int64_t total = long_products();
    const Array& starts = long_starts_->indptr;
    LongRows rows{starts, device_.allocate(total, DType::int32), allocate_values(total)};
    launch_pass<ExpandLongRows>(cores_for(device_, total), starts.in<int32_t>(),
                                rows.columns.out<int32_t>(), rows.terms.out<int32_t>());
    if (product_.words == 0) {  // the sort wants something to carry
        rows.terms = device_.allocate(total, DType::int32);
        device_.zero(rows.terms);
    }
    target::sort_segments(device_, starts, rows.columns, rows.terms, 0);
    return rows;
}

int64_t Slab::multiply() {
    if (products_ == 0) return 0;
    const LongRows sorted = has_long_rows_ ? sort_long_rows() : LongRows{};
    cores_ = cores_for(device_, products_ + rows_ + offsets_.size);
    shares_ = device_.allocate(3 * cores_ + rows_, DType::int32);
    indices_ = device_.allocate(room_, DType::int32);
    data_ = allocate_values(room_);
    const auto launch = [&](auto kernel, auto... sieve) {
        launch_pass<decltype(kernel)>(cores_, sorted.starts.in<int32_t>(),
                                      sorted.columns.in<int32_t>(), sorted.terms.in<int32_t>(),
                                      indices_.out<int32_t>(), data_.out<int32_t>(),
                                      shares_.out<int32_t>(), sieve...);
    };
    const Sifting& sifting = product_.sifting;
    const auto launch_masked = [&](auto kernel) {
        launch(kernel, sifting.mask_indptr.in<int32_t>() + first_row_,
               sifting.mask_indices.in<int32_t>());
    };
    if (sifting.kind == Kind::all) launch(MultiplyShares<KeepsAll>());
    if (sifting.kind == Kind::largest) launch(MultiplyForLargest(), sifting.k, sifting.threshold);
    if (sifting.kind == Kind::inside_mask) launch_masked(MultiplyUnderMask<false>());
    if (sifting.kind == Kind::outside_mask) launch_masked(MultiplyUnderMask<true>());
    const Offsets bases = size_output(device_, shares_.slice(0, cores_), DType::int32);
    bases_ = bases.indptr;
    return size_ = bases.total;
}

Array Slab::join(Array indices, Array data) const {
    Array indptr = device_.allocate(rows_ + 1, DType::int32);
    if (size_ == 0) {
        device_.zero(indptr);
        return indptr;
    }
    launch_on_cores<JoinShares>(device_, cores_, shares_.in<int32_t>(), bases_.in<int32_t>(), rows_,
                                product_.words, indices_.in<int32_t>(), data_.in<int32_t>(),
                                indptr.out<int32_t>(), indices.out<int32_t>(), data.out<int32_t>());
    return indptr;
}

CompressedArrays Slab::join() const {
    if (size_ > 0 && size_ == room_) return {join({}, {}), indices_, data_};
    const Array indices = device_.allocate(size_, DType::int32), data = allocate_values(size_);
    return {join(indices, data), indices, data};
}

}  // namespace nps::vec::spgemm
