// ACL's calls for streams and events.
#include <map>

#include "acl/acl.h"
#include "src/sim/runtime.h"
#include "src/sim/timing/launches.h"

using namespace nps::sim;

namespace {

struct Event {
    uint32_t flags;
    const CardContext& context;
    Moment moment = {};
};

// By handle. No handle is given out twice.
auto& events = *new std::map<void*, Event>;
uintptr_t last_handle = 0;

Event& find_event(void* handle) {
    const auto found = events.find(handle);
    if (found == events.end() || found->second.context.references == 0) {
        refuse_dead_handle("event", handle);
    }
    return found->second;
}

Event& find_event_for(void* handle, const Stream& stream) {
    Event& event = find_event(handle);
    if (event.context.card != stream.card()) {
        refuse(ACL_ERROR_RT_STREAM_CONTEXT,
               "the event is of device %d, and the stream of device %d", event.context.card,
               stream.card());
    }
    return event;
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) {
    return acl_call(__func__, [&] { *stream = &Stream::create(current_context().card); });
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return acl_call(__func__, [&] {
        if (stream == nullptr) {
            refuse(ACL_ERROR_INVALID_PARAM, "the default stream cannot be destroyed");
        }
        find_stream(stream).destroy();
    });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    timing::note_wait();
    return acl_call(__func__, [&] { find_stream(stream).now().wait(); });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    return acl_call(__func__, [&] {
        const bool finished = find_stream(stream).now().poll();
        *status = finished ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flags) {
    return acl_call(__func__, [&] {
        void* const handle = reinterpret_cast<void*>(++last_handle);
        events.emplace(handle, Event{flags, current_context()});
        *event = handle;
    });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    return acl_call(__func__, [&] {
        find_event(event);
        events.erase(event);
    });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return acl_call(__func__, [&] {
        Stream& queue = find_stream(stream);
        Event& recorded = find_event_for(event, queue);
        queue.enqueue([] {});
        recorded.moment = queue.now();
    });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    return acl_call(__func__, [&] {
        Stream& queue = find_stream(stream);
        const Event& awaited = find_event_for(event, queue);
        if ((awaited.flags & ACL_EVENT_SYNC) == 0) {
            refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "the event lacks ACL_EVENT_SYNC");
        }
        queue.enqueue([] {}, awaited.moment);
    });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    return acl_call(__func__, [&] {
        *status = find_event(event).moment.poll() ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                                  : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    timing::note_wait();
    return acl_call(__func__, [&] { find_event(event).moment.wait(); });
}
