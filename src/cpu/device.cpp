#include "src/cpu/device.h"

#include <algorithm>
#include <cstring>

#include "src/backend/registry.h"
#include "src/cpu/blas_threads.h"
#include "src/cpu/memory.h"

namespace nps {
namespace {

constexpr int64_t steps_per_worker = 20'000;
constexpr int64_t ranges_per_worker = 16;
constexpr int64_t most_steps_per_range = 1 << 24;

Array empty(Device& device, int64_t size, DType dtype) { return device.allocate(size, dtype); }

int64_t get_num_threads(Device&) { return thread_count(); }

void set_num_threads(Device&, int64_t count) { set_thread_count(static_cast<int>(count)); }

void watch_openblas(Device&, int64_t run, int64_t threads, int64_t has_started_threads) {
    watch_blas({reinterpret_cast<decltype(BlasLibrary::run)>(run), reinterpret_cast<int*>(threads),
                reinterpret_cast<int*>(has_started_threads)});
}

void allow_blas_loans(Device&, bool allow) { allow ? resume_blas_loans() : suspend_blas_loans(); }

}  // namespace

int workers_for(int64_t steps) {
    return static_cast<int>(std::clamp<int64_t>(steps / steps_per_worker, 1, thread_count()));
}

void run_ranges(Work work, RangeFunction function, const void* context) {
    if (work.items <= 0) return;
    const int workers = workers_for(work.steps);
    const int64_t for_balance = workers == 1 ? 1 : workers * ranges_per_worker;
    const int64_t wanted = std::max(for_balance, work.steps / most_steps_per_range);
    const int64_t length = (work.items + wanted - 1) / wanted;
    parallel_chunks((work.items + length - 1) / length, workers, [&](int64_t chunk, int) {
        function(context, chunk * length, std::min(work.items, (chunk + 1) * length));
    });
}

Device& Device::Scope::device() const {
    static Device device;
    return device;
}

Array Device::allocate(int64_t size, DType dtype) {
    require(size >= 0, "an array cannot have a negative size");
    auto block = allocate_host(checked_product(size, width_of(dtype)));
    void* const data = block.get();
    return {data, size, dtype, std::move(block)};
}

void Device::zero(Array& array) {
    constexpr int64_t page = 4096;
    const int64_t bytes = array.bytes();
    parallel_ranges({(bytes + page - 1) / page, bytes / 32}, [&](int64_t begin, int64_t end) {
        std::memset(array.out<char>() + begin * page, 0,
                    std::min(end * page, bytes) - begin * page);
    });
}

int64_t Device::read(const Array& array, int64_t i) {
    return array.dtype == DType::int32 ? array.in<int32_t>()[i] : array.in<int64_t>()[i];
}

NPS_PRIMITIVE(allow_blas_loans);
NPS_PRIMITIVE(empty);
NPS_PRIMITIVE(get_num_threads);
NPS_PRIMITIVE(set_num_threads);
NPS_PRIMITIVE(watch_openblas);

}  // namespace nps
