// Device memory, streams and the host code's use of them.
#include <thread>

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

CASE(fill_past_the_end) {
    Array target = device.allocate(3, DType::int32).slice(0, wrong ? 4 : 3);
    device.zero(target);
    return fetch(device, iota(device, 3));
}

CASE(overlapping_copy) {
    Array both = iota(device, 6);
    device.stream().copy(both.out<int32_t>() + (wrong ? 2 : 3), both.data, 12);
    return fetch(device, both.slice(3, 6));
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
    aclError code = ACL_SUCCESS;
    std::thread([&] {
        if (!wrong) Device::open(0);
        code = aclrtSynchronizeStream(device.stream().handle());
    }).join();
    check_acl("a second thread's wait", code);
    return fetch(device, iota(device, 3));
}

CASE(reported_fault) {
    device.launch<Refuse>(100, wrong ? Fault::bad_index : Fault::none);
    device.launch<Refuse>(100, wrong ? Fault::bad_indptr : Fault::none);
    return fetch(device, iota(device, 3));
}

CASE(fault_read_by_another_thread) {
    device.launch<Refuse>(1, wrong ? Fault::bad_index : Fault::none);
    std::thread([] { Device::open(0).stream().drain(); }).join();
    return fetch(device, iota(device, 3));
}

CASE(read_without_waiting) {
    Array from = device.allocate(3, DType::int32);
    device.stream().synchronize();
    device.launch<Iota>(3, from.out<int32_t>(), 0);
    if (!wrong) device.stream().synchronize();
    Numbers to(3);
    NPS_ACL(aclrtMemcpy, to.data(), 12, from.data, 12, ACL_MEMCPY_DEVICE_TO_HOST);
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
