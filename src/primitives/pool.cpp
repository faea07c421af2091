// What `memory_pool` asks of a device.
#include "src/backend/registry.h"

namespace nps {
namespace {

std::vector<int64_t> pool_sizes(Device& device) {
    const PoolSizes sizes = device.pool_sizes();
    return {sizes.in_use, sizes.cached};
}

void release_cached_memory(Device& device) { device.release_cached_memory(); }

void set_pool_limit(Device& device, int64_t bytes) {
    require(bytes >= 0, "a limit cannot be negative");
    device.set_pool_limit(bytes);
}

}  // namespace

NPS_PRIMITIVE(pool_sizes);
NPS_PRIMITIVE(release_cached_memory);
NPS_PRIMITIVE(set_pool_limit);

}  // namespace nps
