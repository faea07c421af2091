#pragma once

#include <cstdint>

#include "src/backend/array.h"
#include "src/backend/block_cache.h"
#include "src/backend/current_call.h"
#include "src/backend/error.h"
#include "src/backend/work.h"
#include "src/cpu/thread_pool.h"

namespace nps {

// How many threads repay their start for this many steps of about a nanosecond each.
int workers_for(int64_t steps);

using RangeFunction = void (*)(const void* context, int64_t begin, int64_t end);
void run_ranges(Work work, RangeFunction function, const void* context);

// Calls body(begin, end) over equal ranges that cover the items, enough of them to even out.
template <class Body>
void parallel_ranges(Work work, const Body& body) {
    const RangeFunction call = [](const void* context, int64_t begin, int64_t end) {
        (*static_cast<const Body*>(context))(begin, end);
    };
    run_ranges(work, call, &body);
}

class Device {
  public:
    static constexpr bool is_host = true;

    // Work is done when its call returns, so there is nothing to order.
    struct Scope {
        Scope(Call&, uint64_t) {}
        Device& device() const;
    };

    Array allocate(int64_t size, DType dtype);
    void zero(Array& array);
    int64_t read(const Array& array, int64_t i);
    int64_t parallelism() const { return thread_count(); }

    PoolSizes pool_sizes();
    void release_cached_memory();
    void set_pool_limit(int64_t bytes);

    template <class Kernel, class... Arguments>
    void launch(Work work, Arguments... arguments) {
        record_kernel(Kernel::name);
        parallel_ranges(work, [&](int64_t begin, int64_t end) {
            raise_if(run_items<Kernel>(begin, end, arguments...));
        });
    }

  private:
    // By value, so that the compiler need not reload an argument after each store.
    template <class Kernel, class... Arguments>
    static Fault run_items(int64_t begin, int64_t end, Arguments... arguments) {
        for (int64_t i = begin; i < end; ++i) {
            const Fault fault = Kernel::body(i, arguments...);
            if (__builtin_expect(fault != Fault::none, 0)) return fault;
        }
        return Fault::none;
    }
};

}  // namespace nps
