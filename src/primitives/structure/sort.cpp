#include "src/backend/registry.h"
#include "src/primitives/structure/steps.h"

namespace nps {
namespace {

void sort_segments(Device& device, const Array& indptr, Array& indices, Array& data, int64_t base) {
    if (check_compressed(indptr, indices, data) > 0)
        target::sort_segments(device, indptr, indices, data, base);
}

}  // namespace

NPS_PRIMITIVE(sort_segments);

}  // namespace nps
