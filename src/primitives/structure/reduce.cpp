#include "src/primitives/structure/reduce.h"

#include "src/backend/registry.h"

namespace nps {
namespace {

constexpr int64_t entries_per_piece = Device::is_host ? 4096 : 256;

}  // namespace

Reduction::Reduction(const std::string& name) : skips_nan(name == "fmax" || name == "fmin") {
    if (name == "add") {
        fold = Fold::sum;
    } else if (name == "maximum" || name == "fmax") {
        fold = Fold::greatest;
    } else {
        require(name == "minimum" || name == "fmin",
                "the reduction must be add, maximum, minimum, fmax or fmin");
        fold = Fold::least;
    }
}

Array reduce_segments(Device& device, const std::string& operation, const Array& indptr,
                      const Array& data) {
    check_pattern(indptr, indptr);
    return target::reduce_rows(device, operation, indptr, data);
}

Array generic::reduce_rows(Device& device, const std::string& operation, const Array& indptr,
                           const Array& data) {
    const Reduction reduction(operation);
    const int64_t rows = indptr.size - 1;
    const bool may_be_long = rows > 0 && data.size > entries_per_piece;
    const int64_t pieces = may_be_long ? (data.size - 1) / entries_per_piece + 1 : 0;
    const Work work = tiles_for(rows + data.size);
    Array out = device.allocate(rows, data.dtype);
    with_index(indptr.dtype, [&](auto index) {
        with_fold(reduction.fold, data.dtype, [&](auto fold, auto value) {
            using Index = NPS_TYPE(index);
            using T = NPS_TYPE(value);
            constexpr Fold how = decltype(fold)::value;
            Array partial = device.allocate(pieces, accumulator_of(data.dtype));
            if (may_be_long) {
                device.launch<FoldLaterPieces<how, Index, T>>(
                    {pieces, data.size}, entries_per_piece, indptr.in<Index>(), rows, data.in<T>(),
                    data.size, reduction.skips_nan, partial.out<Accumulator<T>>());
            }
            device.launch<FoldRows<how, Index, T>>(
                work, work.items, entries_per_piece, indptr.in<Index>(), rows, data.in<T>(),
                data.size, reduction.skips_nan, partial.in<Accumulator<T>>(), out.out<T>());
        });
    });
    return out;
}
NPS_GENERIC(reduce_rows);

NPS_PRIMITIVE(reduce_segments);

}  // namespace nps
