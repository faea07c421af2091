#include "kernels/common/structure/inspect.h"

#include <algorithm>
#include <limits>

#include "src/backend/registry.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

using namespace inspection;

constexpr int64_t items_per_sum = Device::is_host ? 1 << 16 : 64;

int64_t read_flaws(Device& device, Array counts) {
    while (counts.size > items_per_sum * kinds) {
        const int64_t items = counts.size / kinds, groups = items / items_per_sum + 1;
        Array sums = device.allocate(groups * kinds, DType::int64);
        device.launch<SumFlaws>({sums.size, counts.size}, groups, counts.in<int64_t>(), items,
                                sums.out<int64_t>());
        counts = sums;
    }
    Array word = device.allocate(1, DType::int64);
    device.launch<PackFlaws>(1, counts.in<int64_t>(), counts.size / kinds, word.out<int64_t>());
    return device.read(word, 0);
}

std::tuple<int64_t, int64_t, int64_t, int64_t, int64_t, int64_t> inspect(
    Device& device, const Array& indptr, const Array& indices, int64_t columns, int64_t base) {
    const int64_t rows = check_pattern(indptr, indices);
    require(columns >= 0, "a dimension cannot be negative");
    require(base == 0 || base == 1, "base must be 0 or 1");
    const int64_t flaws =
        read_flaws(device, target::count_flaws(device, indptr, indices, columns, base));
    const auto found = [&](Count kind) { return flaws >> kind & 1; };
    const int64_t first = found(first_differs) ? device.read(indptr, 0) : base;
    const int64_t last = found(last_differs) ? device.read(indptr, rows) : base + indices.size;
    return {found(bad_indptr), first, last, found(bad_index), found(unsorted), found(repeated)};
}

}  // namespace

Array generic::count_flaws(Device& device, const Array& indptr, const Array& indices,
                           int64_t columns, int64_t base) {
    const int64_t rows = indptr.size - 1;
    const Work work = tiles_for(rows + indices.size);
    Array counts = device.allocate(work.items * kinds, DType::int64);
    with_index(indptr.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        const uint64_t representable = uint64_t{std::numeric_limits<Index>::max()} + 1 - base;
        const std::make_unsigned_t<Index> limit = std::min<uint64_t>(columns, representable);
        device.launch<CountFlaws<Index>>(work, work.items, indptr.in<Index>(), rows,
                                         indices.in<Index>(), indices.size, limit, base,
                                         counts.out<int64_t>());
    });
    return counts;
}
NPS_GENERIC(count_flaws);

NPS_PRIMITIVE(inspect);

}  // namespace nps
