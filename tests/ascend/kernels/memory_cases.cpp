// Device memory, streams and the host code's use of them.
#include <thread>

#include "src/sim/runtime.h"
#include "tests/ascend/kernels/cases.h"

namespace nps {
namespace {

struct Copy {
    static constexpr const char* name = "copy";
    NPS_DEVICE static Fault body(int64_t i, In<int32_t> from, Out<int32_t> to) {
        store(to, i, load(from, i));
        return Fault::none;
    }
};

struct Refuse {
    static constexpr const char* name = "refuse";
    NPS_DEVICE static Fault body(int64_t, Fault fault) { return fault; }
};

Array iota(Device& device, int64_t size, int64_t shift = 0) {
    Array out = device.allocate(size, DType::int32);
    device.launch<Iota>(size, out.out<int32_t>(), shift);
    return out;
}

Numbers copy_of(Device& device, const void* from, int64_t size) {
    Array out = device.allocate(size, DType::int32);
    device.launch<Copy>(size, static_cast<const int32_t*>(from), out.out<int32_t>());
    return fetch(device, out);
}

CASE(store_past_the_end) { return fetch(device, iota(device, 3, wrong)); }

CASE(store_before_the_start) { return fetch(device, iota(device, 3, -int{wrong})); }

CASE(load_past_the_end) {
    const Array from = iota(device, wrong ? 2 : 3);
    return copy_of(device, from.data, 3);
}

CASE(misaligned_load) {
    const Array from = iota(device, 4);
    return copy_of(device, from.in<char>() + (wrong ? 2 : 0), 3);
}

CASE(host_pointer_in_a_kernel) {
    const int32_t on_host[] = {0, 1, 2};
    const Array from = iota(device, 3);
    return copy_of(device, wrong ? on_host : from.data, 3);
}

CASE(use_of_a_cached_block) {
    Array from = iota(device, 1000);
    if (wrong) from.owner.reset();
    return copy_of(device, from.data, 3);
}

CASE(free_before_the_kernel_ran) {
    void* block = nullptr;
    NPS_ACL(aclrtMalloc, &block, 12, ACL_MEM_MALLOC_HUGE_FIRST);
    device.launch<Iota>(3, static_cast<int32_t*>(block), 0);
    const Numbers numbers = wrong ? Numbers() : copy_of(device, block, 3);
    NPS_ACL(aclrtFree, block);
    device.stream().synchronize();
    return numbers;
}

CASE(double_free) {
    void* block = nullptr;
    NPS_ACL(aclrtMalloc, &block, 12, ACL_MEM_MALLOC_HUGE_FIRST);
    NPS_ACL(aclrtFree, block);
    if (wrong) NPS_ACL(aclrtFree, block);
    return fetch(device, iota(device, 3));
}

CASE(empty_allocation) {
    void* block = nullptr;
    if (wrong) NPS_ACL(aclrtMalloc, &block, 0, ACL_MEM_MALLOC_HUGE_FIRST);
    device.allocate(0, DType::int32);
    return fetch(device, iota(device, 3));
}

CASE(copy_past_the_end) {
    const Array from = iota(device, 3);
    return fetch(device, from.slice(0, wrong ? 4 : 3));
}

void queue_copy(Device& device, void* to, const void* from, size_t bytes) {
    NPS_ACL(aclrtMemcpyAsync, to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE,
            device.stream().handle());
}

CASE(overlapping_copy) {
    Array both = iota(device, 64);
    queue_copy(device, both.out<int32_t>() + 16, both.data, wrong ? 68 : 64);
    return fetch(device, both.slice(16, 19));
}

CASE(misaligned_copy) {
    Array both = iota(device, 64);
    queue_copy(device, both.out<int32_t>() + (wrong ? 8 : 16), both.data, 12);
    return fetch(device, both.slice(16, 19));
}

CASE(copy_of_the_wrong_kind) {
    const Array from = iota(device, 3);
    Numbers to(3);
    device.stream().synchronize();
    NPS_ACL(aclrtMemcpy, to.data(), 12, from.data, 12,
            wrong ? ACL_MEMCPY_HOST_TO_DEVICE : ACL_MEMCPY_DEVICE_TO_HOST);
    return to;
}

CASE(thread_without_a_device) {
    const aclrtStream stream = device.stream().handle();
    aclError code = ACL_SUCCESS;
    std::thread([&] {
        if (!wrong) ContextGuard(0);
        code = aclrtSynchronizeStream(stream);
    }).join();
    check_acl("a second thread's wait", code);
    return fetch(device, iota(device, 3));
}

CASE(stream_of_another_context) {
    const ContextGuard context(wrong ? 1 : 0);
    NPS_ACL(aclrtSynchronizeStream, device.stream().handle());
    return fetch(device, iota(device, 3));
}

CASE(memory_of_another_device) {
    Call call;
    call.ordinal = wrong ? 1 : 0;
    Array from;
    {
        const Device::Scope scope(call, 0);
        from = iota(scope.device(), 3);
        scope.device().stream().synchronize();
    }
    return copy_of(device, from.data, 3);
}

CASE(event_that_cannot_be_waited_for) {
    aclrtEvent event = nullptr;
    NPS_ACL(aclrtCreateEventExWithFlag, &event, wrong ? 0 : ACL_EVENT_SYNC);
    NPS_ACL(aclrtStreamWaitEvent, device.stream().handle(), event);
    return fetch(device, iota(device, 3));
}

CASE(event_of_another_device) {
    aclrtEvent event = nullptr;
    {
        const ContextGuard context(wrong ? 1 : 0);
        NPS_ACL(aclrtCreateEventExWithFlag, &event, ACL_EVENT_SYNC);
    }
    NPS_ACL(aclrtRecordEvent, event, device.stream().handle());
    return fetch(device, iota(device, 3));
}

CASE(destroyed_event) {
    aclrtEvent event = nullptr;
    NPS_ACL(aclrtCreateEventExWithFlag, &event, ACL_EVENT_SYNC);
    if (wrong) NPS_ACL(aclrtDestroyEvent, event);
    NPS_ACL(aclrtSynchronizeEvent, event);
    return fetch(device, iota(device, 3));
}

CASE(free_before_the_host_knows) {
    void* block = nullptr;
    NPS_ACL(aclrtMalloc, &block, 12, ACL_MEM_MALLOC_HUGE_FIRST);
    device.launch<Iota>(3, static_cast<int32_t*>(block), 0);
    wrong ? sim::drain_quietly(device.stream().handle()) : device.stream().synchronize();
    NPS_ACL(aclrtFree, block);
    return fetch(device, iota(device, 3));
}

CASE(reported_fault) {
    device.launch<Refuse>(100, wrong ? Fault::bad_index : Fault::none);
    device.launch<Refuse>(100, wrong ? Fault::bad_indptr : Fault::none);
    return fetch(device, iota(device, 3));
}

CASE(fault_read_by_another_thread) {
    device.launch<Refuse>(1, wrong ? Fault::bad_index : Fault::none);
    std::thread([&stream = device.stream()] {
        const ContextGuard context(0);
        stream.drain();
    }).join();
    return fetch(device, iota(device, 3));
}

CASE(read_without_waiting) {
    Array from = device.allocate(3, DType::int32);
    device.stream().synchronize();
    device.launch<Iota>(3, from.out<int32_t>(), 0);
    if (!wrong) device.stream().synchronize();
    Numbers to(3);
    NPS_ACL(aclrtMemcpy, to.data(), 12, from.data, 12, ACL_MEMCPY_DEVICE_TO_HOST);
    device.stream().synchronize();
    return to;
}

CASE(read_of_recycled_memory) {
    iota(device, 3);
    return fetch(device, wrong ? device.allocate(3, DType::int32) : iota(device, 3));
}

CASE(host_dereference) {
    const Array from = iota(device, 3);
    const Numbers numbers = fetch(device, from);
    return wrong ? Numbers{from.in<int32_t>()[0]} : numbers;
}

}  // namespace
}  // namespace nps
