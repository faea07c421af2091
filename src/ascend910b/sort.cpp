#include "src/ascend910b/sort.h"

#include <algorithm>

#include "kernels/ascend910b/vector/sort.h"
#include "src/ascend910b/cores.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

// The host does not wait to learn the longest segment. It queues as many merges as one segment of
// all the entries would need, and those not needed return at once.
template <class Index>
void sort_as(Device& device, const Array& flag, int32_t sorts_if, const Array& indptr, int64_t base,
             Array& keys, Array& data) {
    const int64_t width = width_of(data.dtype);
    const int64_t tile = width <= 8 ? vec::kTile : vec::kTile / 2;
    const int64_t tiles = divide_up(keys.size, tile);

    // Allocated first, so that running out of memory cannot leave the sort half done.
    Array crossings = device.allocate(2 * tiles, DType::int64);
    Array scratch_keys = device.allocate(tiles > 1 ? keys.size : 0, keys.dtype);
    Array scratch_data = device.allocate(scratch_keys.size, data.dtype);

    const auto launch = [&](auto kernel, auto... arguments) {
        const Work cores = {std::min(tiles, device.vector_cores()), tiles * tile};
        device.launch<decltype(kernel)>(cores, cores.items, tile, width, keys.size,
                                        flag.in<int32_t>(), sorts_if, keys.out<Index>(),
                                        data.out<uint8_t>(), scratch_keys.out<Index>(),
                                        scratch_data.out<uint8_t>(), arguments...);
    };
    launch(vec::SortTiles<Index>(), indptr.in<Index>(), indptr.size - 1, base,
           crossings.out<int64_t>());
    for (int32_t level = 0; int64_t{1} << (vec::kWayBits * level) < tiles; ++level) {
        launch(vec::MergeTiles<Index>(), crossings.in<int64_t>(), level);
    }
}

}  // namespace

void vec::sort_if(Device& device, const Array& is_unsorted, const Array& indptr, Array& keys,
                  Array& data) {
    sort_as<int32_t>(device, is_unsorted, 1, indptr, 0, keys, data);
}

void target::sort_segments(Device& device, const Array& indptr, Array& keys, Array& data,
                           int64_t base) {
    if (width_of(data.dtype) > 16) raise_unsupported_dtype();
    const int64_t rows = indptr.size - 1;
    const Spans spans(device, rows);
    Array is_broken = device.allocate(1, DType::int32);
    device.zero(is_broken);
    with_index(keys.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<vec::CheckSegments<Index>>(spans.work(), spans.length, rows,
                                                 indptr.in<Index>(), base, keys.size,
                                                 is_broken.out<int32_t>());
        sort_as<Index>(device, is_broken, 0, indptr, base, keys, data);
    });
}

}  // namespace nps
