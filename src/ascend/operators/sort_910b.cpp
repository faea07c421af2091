#include "kernels/ascend910b/scalar/sort.h"
#include "src/ascend/operators/copy.h"
#include "src/ascend/operators/launchers.h"
#include "src/ascend/operators/spans_910b.h"
#include "src/backend/dispatch.h"

namespace nps {
namespace {

// Returns the position that each key came from.
template <class Index>
Array sort_keys(Device& device, const Array& indptr, int64_t base, Array& keys) {
    const int64_t rows = indptr.size - 1;
    const Spans spans(device, keys.size);
    Array is_broken = device.allocate(1, DType::int32);
    Array origins = device.allocate(keys.size, DType::int64);
    Array spare_keys = device.allocate(keys.size, keys.dtype);
    Array spare_origins = device.allocate(keys.size, DType::int64);
    device.zero(is_broken);
    device.launch<scalar::CheckSegments<Index>>(rows, indptr.in<Index>(), base, keys.size,
                                                is_broken.out<int32_t>());
    device.launch<scalar::SortSpans<Index>>(spans.work(), indptr.in<Index>(), rows, base, keys.size,
                                            spans.length, is_broken.in<int32_t>(),
                                            keys.out<Index>(), origins.out<int64_t>(),
                                            spare_keys.out<Index>(), spare_origins.out<int64_t>());
    for (int64_t width = spans.length; width < keys.size; width *= 2) {
        for (const bool copies_back : {false, true}) {
            device.launch<scalar::MergeSpans<Index>>(
                spans.work(), indptr.in<Index>(), rows, base, spans.length, width,
                is_broken.in<int32_t>(), keys.out<Index>(), origins.out<int64_t>(),
                spare_keys.out<Index>(), spare_origins.out<int64_t>(), copies_back);
        }
    }
    return origins;
}

}  // namespace

void launch_sort(Device& device, const Array& indptr, int64_t base, Array& keys, Array& data) {
    // Allocated first, so that running out of memory cannot part the keys from their values.
    const Array before = copy_of(device, data);
    const Array origins = with_index(keys.dtype, [&](auto index) {
        return sort_keys<NPS_TYPE(index)>(device, indptr, base, keys);
    });
    with_word(data.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<scalar::FollowKeys<Word>>(data.size, origins.in<int64_t>(), before.in<Word>(),
                                                data.out<Word>());
    });
}

}  // namespace nps
