// Streams and events. Python knows a stream by its number, and another library's by its handle.
#include "src/ascend/device.h"
#include "src/backend/registry.h"

namespace nps {
namespace {

aclrtStream handle_at(int64_t address) { return reinterpret_cast<aclrtStream>(address); }

const Event& event_of(const Handle& event) { return *static_cast<const Event*>(event.get()); }

int64_t create_stream(Device& device) { return device.streams().create().number(); }

int64_t borrow_stream(Device& device, int64_t handle) {
    return device.streams().borrow(handle_at(handle)).number();
}

int64_t stream_handle(Device& device, int64_t number) {
    return reinterpret_cast<int64_t>(device.streams()[number].handle());
}

void synchronize(Device& device) { device.streams().synchronize(device.stream()); }

void synchronize_stream(Device& device, int64_t number) { device.streams()[number].synchronize(); }

Handle record_event(Device& device, int64_t number) {
    return std::make_shared<Event>(device.streams()[number].record());
}

void follow_event(Device& device, int64_t number, const Handle& event) {
    Stream& stream = device.streams()[number];
    stream.follow(event_of(event));
    if (stream.is_borrowed()) stream.mark();
}

void synchronize_event(Device& device, const Handle& event) {
    device.streams().synchronize(event_of(event));
}

int64_t event_is_done(Device&, const Handle& event) { return event_of(event).is_done(); }

// These two order the call's own stream.
void follow_stream(Device& device, int64_t handle) { device.stream().follow(handle_at(handle)); }

void precede_stream(Device& device, int64_t handle) { device.stream().precede(handle_at(handle)); }

}  // namespace

NPS_PRIMITIVE(create_stream);
NPS_PRIMITIVE(borrow_stream);
NPS_PRIMITIVE(stream_handle);
NPS_PRIMITIVE(synchronize);
NPS_PRIMITIVE(synchronize_stream);
NPS_PRIMITIVE(record_event);
NPS_PRIMITIVE(follow_event);
NPS_PRIMITIVE(synchronize_event);
NPS_PRIMITIVE(event_is_done);
NPS_PRIMITIVE(follow_stream);
NPS_PRIMITIVE(precede_stream);

}  // namespace nps
