#include "src/ascend910b/spgemm_slab.h"

#include "kernels/ascend910b/vector/spgemm/passes.h"
#include "kernels/ascend910b/vector/spgemm/plan.h"
#include "src/ascend910b/cores.h"

namespace nps::vec::spgemm {

Slab::Slab(Device& device, const NarrowProduct& product, Segment rows, Segment entries)
    : device_(device),
      product_(product),
      rows_(rows.end - rows.begin),
      entries_(entries),
      offsets_(device.allocate(entries.end - entries.begin + 1, DType::int32)),
      entry_starts_(device.allocate(rows_ + 1, DType::int32)),
      starts_(device.allocate(rows_ + 1, DType::int32)),
      long_lengths_(device.allocate(rows_, DType::int32)) {
    const Array total =
        target::scan(device, product.lengths.slice(entries.begin, entries.end), offsets_);
    Array summary = device.allocate(2, DType::int64);
    device.zero(summary);
    const Spans spans(device, rows_);
    device.launch<NumberRows>(
        spans.work(), spans.length, rows_, product.a_indptr.in<int32_t>() + rows.begin,
        entries.begin, entries.end, offsets_.in<int32_t>(), total.in<int64_t>(), product.columns,
        device.vector_cores(), entry_starts_.out<int32_t>(), starts_.out<int32_t>(),
        long_lengths_.out<int32_t>(), summary.out<int64_t>());
    int64_t found[2];
    device.stream().download(found, summary.data, sizeof found);
    products_ = rows_ > 0 ? found[0] : 0;
    has_long_rows_ = found[1] != 0;
}

template <class Kernel, class... Arguments>
void Slab::launch_pass(int64_t cores, Arguments... arguments) const {
    launch_on_cores<Kernel>(
        device_, cores, offsets_.in<int32_t>(), product_.sources.in<int32_t>() + entries_.begin,
        product_.a_data.in<int32_t>() + entries_.begin * product_.words,
        product_.b_indices.in<int32_t>(), product_.b_data.in<int32_t>(), product_.columns,
        product_.form, rows_, entry_starts_.in<int32_t>(), starts_.in<int32_t>(), arguments...);
}

Array Slab::allocate_values(int64_t size) const {
    return product_.words > 0 ? device_.allocate(size, product_.a_data.dtype) : Array{};
}

Slab::LongRows Slab::sort_long_rows() const {
    const auto [starts, total] = size_output(device_, long_lengths_, DType::int32);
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
    indices_ = device_.allocate(products_, DType::int32);
    data_ = allocate_values(products_);
    launch_pass<MultiplyShares>(cores_, sorted.starts.in<int32_t>(), sorted.columns.in<int32_t>(),
                                sorted.terms.in<int32_t>(), indices_.out<int32_t>(),
                                data_.out<int32_t>(), shares_.out<int32_t>());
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
    if (size_ > 0 && size_ == products_) return {join({}, {}), indices_, data_};
    const Array indices = device_.allocate(size_, DType::int32), data = allocate_values(size_);
    return {join(indices, data), indices, data};
}

}  // namespace nps::vec::spgemm
