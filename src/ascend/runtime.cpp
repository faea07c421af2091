#include "src/ascend/runtime.h"

#include <pthread.h>

#include <mutex>
#include <string>

namespace nps {
namespace {

bool forked = false;

// ACL is never finalised: another library in the process may be using it, and may outlive us.
void start_acl() {
    static std::mutex mutex;
    static bool started = false;
    static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
    if (registered != 0) throw std::bad_alloc();
    const std::lock_guard lock(mutex);
    if (started) return;
    const aclError code = aclInit(nullptr);
    if (code == ACL_ERROR_REPEAT_INITIALIZE) {
        forget_acl_error();
    } else {
        check_acl("aclInit", code);
    }
    started = true;
}

}  // namespace

void check_acl(const char* what, aclError code) {
    if (code == ACL_SUCCESS) return;
    std::string message = std::string(what) + " failed with ACL error " + std::to_string(code);
    if (const char* text = aclGetRecentErrMsg()) message += std::string(": ") + text;
    throw Error(code == ACL_ERROR_RT_MEMORY_ALLOCATION ? ErrorKind::memory : ErrorKind::runtime,
                message);
}

void forget_acl_error() {
    if (aclrtGetLastError(ACL_RT_THREAD_LEVEL) != ACL_SUCCESS) aclGetRecentErrMsg();
}

void bind_device(int ordinal) {
    if (forked) {
        throw Error(ErrorKind::runtime,
                    "an Ascend device cannot be used in a process forked after its first use; "
                    "start the process with multiprocessing's 'spawn' method");
    }
    start_acl();
    // Asked each time, because another library may have switched this thread's device.
    int32_t current = -1;
    if (aclrtGetDevice(&current) == ACL_SUCCESS && current == ordinal) return;
    forget_acl_error();
    uint32_t count = 0;
    NPS_ACL(aclrtGetDeviceCount, &count);
    if (static_cast<uint32_t>(ordinal) >= count) {
        throw Error(ErrorKind::runtime, "there is no Ascend device " + std::to_string(ordinal) +
                                            "; the runtime counts " + std::to_string(count));
    }
    NPS_ACL(aclrtSetDevice, ordinal);
}

bool is_forked_child() { return forked; }

int64_t device_attribute(int ordinal, aclrtDevAttr attribute) {
    int64_t value = 0;
    NPS_ACL(aclrtGetDeviceInfo, ordinal, attribute, &value);
    return value;
}

}  // namespace nps
