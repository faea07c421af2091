// The primitives that every Ascend backend has before any kernel.
#include "src/ascend/device.h"
#include "src/backend/registry.h"

namespace nps {
namespace {

Array empty(Device& device, int64_t size, DType dtype) { return device.allocate(size, dtype); }

void upload(Device& device, const HostArray& from, Array& to) {
    require(from.bytes() == to.bytes(), "an upload needs arrays of the same size");
    device.stream().upload(to.data, from.data, to.bytes());
}

void download(Device& device, const Array& from, HostArray& to) {
    require(from.bytes() == to.bytes(), "a download needs arrays of the same size");
    device.stream().download(to.data, from.data, to.bytes());
}

void synchronize(Device& device) { device.stream().synchronize(); }

std::string describe(Device& device) { return device.description(); }

}  // namespace

NPS_PRIMITIVE(empty);
NPS_PRIMITIVE(upload);
NPS_PRIMITIVE(download);
NPS_PRIMITIVE(synchronize);
NPS_PRIMITIVE(describe);

}  // namespace nps
