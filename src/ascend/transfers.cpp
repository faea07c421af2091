// The primitives that every Ascend backend has before any kernel.
#include "src/ascend/device.h"
#include "src/backend/registry.h"

namespace nps {
namespace {

Array empty(Device& device, int64_t size, DType dtype) { return device.allocate(size, dtype); }

Array borrow(Device& device, int64_t address, int64_t size, DType dtype) {
    require(size >= 0, "an array cannot have a negative size");
    return device.borrow(reinterpret_cast<void*>(address), size, dtype);
}

void upload(Device& device, const HostArray& from, Array& to) {
    require(from.bytes() == to.bytes(), "an upload needs arrays of the same size");
    device.stream().upload(to.data, from.data, to.bytes());
}

void download(Device& device, const Array& from, HostArray& to) {
    require(from.bytes() == to.bytes(), "a download needs arrays of the same size");
    device.stream().download(to.data, from.data, to.bytes());
}

std::string describe(Device& device) { return device.description(); }

// These two open no card, so they take no Device.
template <void (*body)(Call&)>
bool add_without_device(const char* name) {
    return registry::add({name, 0, [](Call& call) { return registry::guard(call, 0, body); }});
}

void count_devices(Call& call) { registry::give(call, Device::count()); }

void note_exit(Call&) { begin_exit(); }

const bool are_registered = add_without_device<count_devices>("count_devices") &&
                            add_without_device<note_exit>("note_exit");

}  // namespace

NPS_PRIMITIVE(empty);
NPS_PRIMITIVE(borrow);
NPS_PRIMITIVE(upload);
NPS_PRIMITIVE(download);
NPS_PRIMITIVE(describe);

}  // namespace nps
