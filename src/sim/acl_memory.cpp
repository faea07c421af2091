// ACL's calls for allocating and copying.
#include <cstring>
#include <map>
#include <new>

#include "acl/acl.h"
#include "src/sim/memory.h"
#include "src/sim/runtime.h"
#include "src/sim/timing/caches.h"
#include "src/sim/timing/launches.h"

using namespace nps::sim;

namespace {

// Of both addresses of aclrtMemcpyAsync, as CANN 8.5 and 9.0 demand.
constexpr size_t kCopyAlignment = 64;

// The sizes of the aclrtMallocHost buffers, by descending address.
auto& pinned = *new std::map<const char*, size_t, std::greater<>>;

bool is_pinned(const void* pointer, size_t bytes) {
    const char* start = static_cast<const char*>(pointer);
    const auto buffer = pinned.lower_bound(start);
    return buffer != pinned.end() && (start - buffer->first) + bytes <= buffer->second;
}

void require_size(size_t bytes) {
    current_context();
    if (bytes == 0) refuse(ACL_ERROR_INVALID_PARAM, "cannot allocate 0 bytes");
}

struct Copy {
    void* to;
    const void* from;
    size_t bytes;
    aclrtMemcpyKind kind;

    bool to_device() const { return kind != ACL_MEMCPY_DEVICE_TO_HOST; }
    bool from_device() const { return kind != ACL_MEMCPY_HOST_TO_DEVICE; }

    // A copy from or to ordinary host memory is finished when its call returns.
    bool can_wait() const {
        return (to_device() || is_pinned(to, bytes)) && (from_device() || is_pinned(from, bytes));
    }

    void check(size_t room) const {
        if (bytes > room)
            refuse(ACL_ERROR_INVALID_PARAM, "%zu bytes do not fit in %zu", bytes, room);
        if (to == nullptr || from == nullptr || is_device_address(to) != to_device() ||
            is_device_address(from) != from_device()) {
            refuse(ACL_ERROR_INVALID_PARAM, "a copy from %p to %p is not of kind %d", from, to,
                   kind);
        }
    }

    void check_alignment() const {
        if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) %
            kCopyAlignment) {
            refuse(ACL_ERROR_INVALID_PARAM, "%p and %p must both be aligned to %zu bytes", from, to,
                   kCopyAlignment);
        }
    }

    void run(bool by_host) const {
        char* target = to_device() ? resolve(to, bytes, "copy") : static_cast<char*>(to);
        const char* source =
            from_device() ? resolve(from, bytes, "copy") : static_cast<const char*>(from);
        if (target < source + bytes && source < target + bytes) fail("a copy overlaps itself");
        if (by_host) {
            if (from_device()) touch_from_host(from, Direction::read, "reads");
            if (to_device()) touch_from_host(to, Direction::write, "writes");
        } else {
            if (from_device()) touch_global(from, Direction::read);
            if (to_device()) touch_global(to, Direction::write);
        }
        std::memcpy(target, source, bytes);
    }
};

}  // namespace

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    return acl_call(__func__, [&] {
        require_size(bytes);
        *pointer = allocate_global(bytes, current_context().card);
    });
}

aclError aclrtFree(void* pointer) {
    return acl_call(__func__, [&] {
        current_context();
        if (is_device_address(pointer)) touch_from_host(pointer, Direction::write, "frees");
        free_global(pointer);
        forget_accesses(pointer);
        timing::forget_lines(pointer);
    });
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
    return acl_call(__func__, [&] {
        require_size(bytes);
        char* buffer = new (std::align_val_t{kCopyAlignment}) char[bytes];
        std::memset(buffer, kPoison, bytes);
        pinned[buffer] = bytes;
        *pointer = buffer;
    });
}

aclError aclrtFreeHost(void* pointer) {
    return acl_call(__func__, [&] {
        char* buffer = static_cast<char*>(pointer);
        if (pinned.erase(buffer) == 0) {
            refuse(ACL_ERROR_INVALID_PARAM, "%p did not come from aclrtMallocHost", pointer);
        }
        operator delete[](buffer, std::align_val_t{kCopyAlignment});
    });
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
    return acl_call(__func__, [&] {
        current_context();
        if (bytes == 0) return;
        const Copy copy{to, from, bytes, kind};
        copy.check(room);
        timing::note_copy(bytes, copy.from_device(), copy.to_device());
        copy.run(true);
    });
}

aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream) {
    return acl_call(__func__, [&] {
        Stream& queue = find_stream(stream);
        if (bytes == 0) return;
        const Copy copy{to, from, bytes, kind};
        copy.check(room);
        copy.check_alignment();
        timing::note_copy(bytes, copy.from_device(), copy.to_device());
        if (!copy.can_wait()) {
            while (!queue.now().poll()) {
            }
            return copy.run(true);
        }
        queue.enqueue([copy] {
            if (!copy.can_wait()) fail("a queued copy uses host memory that has been freed");
            copy.run(false);
        });
    });
}
