// ACL's calls for start-up, errors, devices and streams.
#include <utility>

#include "acl/acl.h"
#include "src/sim/chip.h"
#include "src/sim/runtime.h"
#include "src/sim/timing/launches.h"

using namespace nps::sim;

namespace {

bool initialized = false;

void require_known_device(int64_t device) {
    if (!initialized) refuse(ACL_ERROR_UNINITIALIZE, "aclInit has not been called");
    if (device != 0) refuse(ACL_ERROR_RT_INVALID_DEVICEID, "the model has only device 0");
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

const char* aclGetRecentErrMsg() {
    thread_local std::string recent;
    recent = std::exchange(host_thread().message, {});
    return recent.empty() ? nullptr : recent.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
    return std::exchange(host_thread().last_error, ACL_SUCCESS);
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    return acl_call(__func__, [&] { *count = 1; });
}

aclError aclrtSetDevice(int32_t device) {
    return acl_call(__func__, [&] {
        require_known_device(device);
        host_thread().has_device = true;
    });
}

aclError aclrtGetDevice(int32_t* device) {
    return acl_call(__func__, [&] {
        require_device();
        *device = 0;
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

aclError aclrtCreateStream(aclrtStream* stream) {
    return acl_call(__func__, [&] {
        require_device();
        *stream = create_stream();
    });
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return acl_call(__func__, [&] { destroy_stream(stream); });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    timing::note_wait();
    return acl_call(__func__, [&] { find_stream(stream).synchronize(); });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    return acl_call(__func__, [&] {
        const bool finished = find_stream(stream).advance();
        *status = finished ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    });
}
