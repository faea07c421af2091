#include "src/ascend/operators/launchers.h"
#include "src/backend/registry.h"
#include "src/primitives/structure/steps.h"

namespace nps {

void sort_segments(Device& device, const Array& indptr, Array& indices, Array& data, int64_t base) {
    if (check_compressed(indptr, indices, data) == 0) return;
    launch_sort(device, indptr, base, indices, data);
}

NPS_PRIMITIVE(sort_segments);

}  // namespace nps
