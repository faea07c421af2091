#include <algorithm>

#include "kernels/ascend910b/vector/sort.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// The host does not wait to learn the longest segment. It queues as many merges as one segment of
// all the entries would need, and those not needed return at once.
template <class Index>
void sort_as(Device& device, const Array& indptr, int64_t base, Array& keys, Array& data) {
    const int64_t rows = indptr.size - 1, width = width_of(data.dtype);
    const int64_t tile = width <= 8 ? vec::kTile : vec::kTile / 2;
    const int64_t tiles = divide_up(keys.size, tile);

    // Allocated first, so that running out of memory cannot leave the sort half done.
    Array is_broken = device.allocate(1, DType::int32);
    Array crossings = device.allocate(2 * tiles, DType::int64);
    Array merged_keys = device.allocate(tiles > 1 ? keys.size : 0, keys.dtype);
    Array merged_data = device.allocate(merged_keys.size, data.dtype);

    const Spans spans(device, rows);
    device.zero(is_broken);
    device.launch<vec::CheckSegments<Index>>(spans.work(), spans.length, rows, indptr.in<Index>(),
                                             base, keys.size, is_broken.out<int32_t>());
    const auto launch = [&](auto kernel, auto... arguments) {
        const Work cores = {std::min(tiles, device.vector_cores()), tiles * tile};
        device.launch<decltype(kernel)>(cores, cores.items, tile, width, keys.size,
                                        is_broken.in<int32_t>(), arguments...);
    };
    launch(vec::SortTiles<Index>(), indptr.in<Index>(), rows, base, keys.out<Index>(),
           data.out<uint8_t>(), crossings.out<int64_t>());
    for (int64_t group = 1; group < tiles; group *= 2) {
        launch(vec::MergeTiles<Index>(), crossings.in<int64_t>(), group, keys.in<Index>(),
               data.in<uint8_t>(), merged_keys.out<Index>(), merged_data.out<uint8_t>());
        launch(vec::ReturnTiles(), crossings.in<int64_t>(), group, sizeof(Index),
               merged_keys.in<uint8_t>(), merged_data.in<uint8_t>(), keys.out<uint8_t>(),
               data.out<uint8_t>());
    }
}

}  // namespace

void target::sort_segments(Device& device, const Array& indptr, Array& keys, Array& data,
                           int64_t base) {
    if (width_of(data.dtype) > 16) raise_unsupported_dtype();
    with_index(keys.dtype,
               [&](auto index) { sort_as<NPS_TYPE(index)>(device, indptr, base, keys, data); });
}

}  // namespace nps
