#include "src/ascend/runtime.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace nps {
namespace {

std::atomic<bool> forked{false};
std::atomic<bool> exiting{false};

thread_local bool has_unchecked_launches = false;
thread_local std::optional<Error> launch_failure;

Error error_of(const char* what, aclError code) {
    std::string message = std::string(what) + " failed with ACL error " + std::to_string(code);
    if (const char* text = aclGetRecentErrMsg()) message += std::string(": ") + text;
    return {code == ACL_ERROR_RT_MEMORY_ALLOCATION ? ErrorKind::memory : ErrorKind::runtime,
            message};
}

bool checks_each_launch() {
    static const char* const setting = std::getenv("NPSPARSE_CHECK_LAUNCHES");
    static const bool checks = setting != nullptr && *setting != '\0' && *setting != '0';
    return checks;
}

// ACL is never finalised: another library in the process may be using it, and may outlive us.
void start_acl() {
    static const int registered = pthread_atfork(nullptr, nullptr, [] { forked = true; });
    if (registered != 0) throw std::bad_alloc();
    static bool started = false;
    if (started) return;
    const aclError code = aclInit(nullptr);
    if (code == ACL_ERROR_REPEAT_INITIALIZE) {
        forget_acl_error();
    } else {
        check_acl("aclInit", code);
    }
    started = true;
}

aclrtContext current_context() {
    aclrtContext context = nullptr;
    const aclError code = aclrtGetCurrentContext(&context);
    if (code != ACL_ERROR_RT_CONTEXT_NULL) check_acl("aclrtGetCurrentContext", code);
    return context;
}

void restore(aclrtContext context) {
    if (context != nullptr && aclrtSetCurrentContext(context) != ACL_SUCCESS) forget_acl_error();
}

// aclrtSetDevice takes a reference, which we never drop. So the card stays open when another
// library resets it as often as it has set it.
aclrtContext open_context(int ordinal) {
    start_acl();
    uint32_t count = 0;
    NPS_ACL(aclrtGetDeviceCount, &count);
    if (static_cast<uint32_t>(ordinal) >= count) {
        throw Error(ErrorKind::runtime, "there is no Ascend device " + std::to_string(ordinal) +
                                            "; the runtime counts " + std::to_string(count));
    }
    const aclrtContext previous = current_context();
    NPS_ACL(aclrtSetDevice, ordinal);
    const aclrtContext opened = current_context();
    restore(previous);
    return opened;
}

aclrtContext context_of(int ordinal) {
    if (forked) {
        throw Error(ErrorKind::runtime,
                    "an Ascend device cannot be used in a process forked after its first use; "
                    "start the process with multiprocessing's 'spawn' method");
    }
    static std::mutex mutex;
    static auto& contexts = *new std::map<int, aclrtContext>;
    const std::lock_guard lock(mutex);
    aclrtContext& context = contexts[ordinal];
    if (context == nullptr) context = open_context(ordinal);
    return context;
}

}  // namespace

void check_acl(const char* what, aclError code) {
    if (code == ACL_SUCCESS) return;
    const Error error = error_of(what, code);
    forget_acl_error();
    throw error;
}

void forget_acl_error() {
    if (aclrtGetLastError(ACL_RT_THREAD_LEVEL) != ACL_SUCCESS) aclGetRecentErrMsg();
}

void before_launch() {
    if (!std::exchange(has_unchecked_launches, true)) forget_acl_error();
}

void after_launch(const char* name) {
    if (!checks_each_launch()) return;
    has_unchecked_launches = false;
    check_acl(name, aclrtGetLastError(ACL_RT_THREAD_LEVEL));
}

void collect_launch_failure() {
    if (!std::exchange(has_unchecked_launches, false)) return;
    const aclError code = aclrtGetLastError(ACL_RT_THREAD_LEVEL);
    if (code == ACL_SUCCESS) return;
    const Error error = error_of("a launch (NPSPARSE_CHECK_LAUNCHES=1 tells which)", code);
    if (!launch_failure) launch_failure = error;
}

std::optional<Error> take_launch_failure() {
    collect_launch_failure();
    return std::exchange(launch_failure, std::nullopt);
}

ContextGuard::ContextGuard(int ordinal) {
    const aclrtContext ours = context_of(ordinal);
    const aclrtContext theirs = current_context();
    if (theirs == ours) return;
    NPS_ACL(aclrtSetCurrentContext, ours);
    previous_ = theirs;
}

ContextGuard::~ContextGuard() { restore(previous_); }

void begin_exit() { exiting = true; }

bool may_clean_up() { return !exiting && !forked; }

int64_t device_attribute(int ordinal, aclrtDevAttr attribute) {
    int64_t value = 0;
    NPS_ACL(aclrtGetDeviceInfo, ordinal, attribute, &value);
    return value;
}

}  // namespace nps
