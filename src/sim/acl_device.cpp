// ACL's calls for start-up, errors, devices and contexts.
#include <algorithm>
#include <utility>

#include "acl/acl.h"
#include "src/sim/chip.h"
#include "src/sim/runtime.h"

using namespace nps::sim;

namespace {

bool initialized = false;
CardContext* contexts[kCards];

void require_known_device(int64_t device) {
    if (!initialized) refuse(ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
    if (device < 0 || device >= kCards) {
        refuse(ACL_ERROR_RT_INVALID_DEVICEID, "the model has %d devices", kCards);
    }
}

void end_context(int card) {
    Stream::destroy_all(card);
    if (contexts[card] != nullptr) std::exchange(contexts[card], nullptr)->references = 0;
}

int64_t device_attribute(aclrtDevAttr attribute) {
    switch (attribute) {
        case ACL_DEV_ATTR_CUBE_CORE_NUM:
            return chip().cube_cores;
        case ACL_DEV_ATTR_VECTOR_CORE_NUM:
            return chip().vector_cores;
        case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
            return chip().memory_bytes;
    }
    refuse(ACL_ERROR_INVALID_PARAM, "unknown attribute %d", attribute);
}

}  // namespace

aclError aclInit(const char*) {
    return acl_call(__func__, [] {
        if (initialized) refuse(ACL_ERROR_REPEAT_INITIALIZE, "ACL is already initialised");
        chip();
        initialized = true;
    });
}

aclError aclFinalize() {
    return acl_call(__func__, [] {
        for (int card = 0; card < kCards; ++card) end_context(card);
        initialized = false;
    });
}

const char* aclGetRecentErrMsg() {
    thread_local std::string recent;
    recent = std::exchange(host_thread().message, {});
    return recent.empty() ? nullptr : recent.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
    count_call(__func__);
    return std::exchange(host_thread().last_error, ACL_SUCCESS);
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    return acl_call(__func__, [&] { *count = kCards; });
}

aclError aclrtSetDevice(int32_t device) {
    return acl_call(__func__, [&] {
        require_known_device(device);
        CardContext*& context = contexts[device];
        if (context == nullptr) context = new CardContext{device, Stream::create(device)};
        ++context->references;
        host_thread().context = context;
    });
}

aclError aclrtResetDevice(int32_t device) {
    return acl_call(__func__, [&] {
        require_known_device(device);
        if (contexts[device] == nullptr) refuse(ACL_ERROR_RT_CONTEXT_NULL, "the device is not set");
        if (--contexts[device]->references == 0) end_context(device);
    });
}

aclError aclrtGetDevice(int32_t* device) {
    return acl_call(__func__, [&] { *device = current_context().card; });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
    return acl_call(__func__, [&] { *context = host_thread().context; });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    return acl_call(__func__, [&] {
        if (context == nullptr) refuse(ACL_ERROR_INVALID_PARAM, "the context is null");
        CardContext** const found = std::find(contexts, contexts + kCards, context);
        if (found == contexts + kCards) refuse_dead_handle("context", context);
        host_thread().context = *found;
    });
}

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value) {
    return acl_call(__func__, [&] {
        require_known_device(device);
        *value = device_attribute(attribute);
    });
}

const char* aclrtGetSocName() {
    const char* name = nullptr;
    acl_call(__func__, [&] { name = chip().soc_name; });
    return name;
}
