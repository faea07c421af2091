#include "src/ascend/device.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

namespace nps {
namespace {

// An Atlas A3 has the cores of an A2 under another name.
#ifdef NPS_ASCEND950
constexpr std::string_view kSocPrefixes[] = {"Ascend950"};
#else
constexpr std::string_view kSocPrefixes[] = {"Ascend910B", "Ascend910_93"};
#endif

std::string supported_soc_name() {
    const char* name = aclrtGetSocName();
    if (name == nullptr) throw Error(ErrorKind::runtime, "the Ascend runtime names no SoC");
    for (const std::string_view prefix : kSocPrefixes) {
        if (std::string_view(name).substr(0, prefix.size()) == prefix) return name;
    }
    throw Error(ErrorKind::runtime, "these kernels are for the " + std::string(kSocPrefixes[0]) +
                                        " family, but the card is an " + name);
}

thread_local Stream* current_stream = nullptr;

// Null unless the value is an array in device memory, whose owner is always its block's Usage.
Usage* usage_of(const Value& value) {
    if (value.kind != Value::Kind::device_array) return nullptr;
    return static_cast<Usage*>(value.array.owner.get());
}

}  // namespace

Device::Scope::Scope(Call& call, uint64_t written)
    : context_(call.ordinal),
      call_(call),
      written_(written),
      device_(open(call.ordinal)),
      stream_(device_.streams_[call.stream]) {
    for (size_t k = 0; k < call.arguments.size(); ++k) {
        if (const Usage* usage = usage_of(call.arguments[k])) {
            device_.streams_.order(stream_, *usage, written >> k & 1);
        }
    }
    outer_ = std::exchange(current_stream, &stream_);
}

Device::Scope::~Scope() {
    current_stream = outer_;
    Ledger& ledger = device_.streams_.ledger();
    try {
        for (size_t k = 0; k < call_.arguments.size(); ++k) {
            if (Usage* usage = usage_of(call_.arguments[k])) {
                ledger.add_use(*usage, stream_.number(), written_ >> k & 1);
            }
        }
        for (const Value& result : call_.results) {
            if (Usage* usage = usage_of(result)) ledger.close(*usage);
        }
        if (stream_.is_borrowed()) stream_.mark();
    } catch (const Error& error) {
        ledger.fail(stream_.number(), error);
    }
}

int64_t Device::count() {
    uint32_t count = 0;
    NPS_ACL(aclrtGetDeviceCount, &count);
    if (count > 0) supported_soc_name();
    return count;
}

Stream& Device::stream() const { return *current_stream; }

// Devices are never destroyed: arrays may be freed, and work may be in flight, until the very end.
Device& Device::open(int ordinal) {
    static std::mutex mutex;
    static auto& devices = *new std::map<int, Device*>;
    const std::lock_guard lock(mutex);
    Device*& device = devices[ordinal];
    if (device == nullptr) device = new Device(ordinal);
    return *device;
}

Device::Device(int ordinal)
    : soc_name_(supported_soc_name()),
      vector_cores_(device_attribute(ordinal, ACL_DEV_ATTR_VECTOR_CORE_NUM)),
      cube_cores_(device_attribute(ordinal, ACL_DEV_ATTR_CUBE_CORE_NUM)),
      memory_bytes_(device_attribute(ordinal, ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE)),
      allocator_(ordinal, streams_, memory_bytes_) {}

Array Device::allocate(int64_t size, DType dtype) {
    require(size >= 0, "an array cannot have a negative size");
    const int64_t bytes = checked_product(size, width_of(dtype));
    Allocator::Block block = allocator_.take(bytes, stream());
    if (!block.data) throw out_of_memory(bytes, description());
    return {block.data, size, dtype, std::move(block.usage)};
}

Array Device::borrow(void* data, int64_t size, DType dtype) {
    return {data, size, dtype, std::make_shared<Usage>()};
}

int64_t Device::read(const Array& array, int64_t i) {
    if (array.dtype == DType::int32) {
        int32_t value;
        stream().download(&value, array.in<int32_t>() + i, sizeof value);
        return value;
    }
    int64_t value;
    stream().download(&value, array.in<int64_t>() + i, sizeof value);
    return value;
}

std::string Device::description() const {
    return soc_name_ + ", " + std::to_string(vector_cores_) + " vector cores, " +
           std::to_string(memory_bytes_ >> 20) + " MiB";
}

#ifdef NPS_ASCEND950

// Every core gets a warp before any core gets a second one.
Device::Grid Device::grid_for(Work work) const {
    const int64_t items = work.items;
    const int64_t warps = divide_up(items, kWarpSize);
    const int64_t threads =
        std::min({items, divide_up(warps, vector_cores_) * kWarpSize, int64_t{driver::kThreads}});
    const int64_t blocks = std::min(divide_up(items, threads), vector_cores_);
    return {static_cast<uint32_t>(blocks), threads};
}

#else

// A core is started only for enough steps to repay that.
Device::Grid Device::grid_for(Work work) const {
    constexpr int64_t kStepsOfOneCore = 64;
    const int64_t cores = std::clamp<int64_t>(work.steps / kStepsOfOneCore, 1, vector_cores_);
    const int64_t share = divide_up(work.items, cores);
    return {static_cast<uint32_t>(divide_up(work.items, share)), share};
}

#endif

}  // namespace nps
