#pragma once

#include <cstdint>
#include <string>

#include "src/ascend/allocator.h"
#include "src/ascend/launch.h"
#include "src/ascend/streams.h"
#include "src/backend/array.h"
#include "src/backend/current_call.h"
#include "src/backend/error.h"
#include "src/backend/work.h"

#ifdef NPS_ASCEND950
#include "kernels/ascend950/driver.h"
#else
#include "kernels/ascend910b/driver.h"
#endif

namespace nps {

constexpr int64_t divide_up(int64_t size, int64_t part) { return (size + part - 1) / part; }

// One Ascend card. Its members only queue work, except where they say that they wait.
class Device {
  public:
    static constexpr bool is_host = false;

    // Puts the calling thread on the call's card and stream, and makes that stream wait for what
    // others do with the arguments. Bit k of `written` is set when argument k is modified.
    class Scope {
      public:
        Scope(Call& call, uint64_t written);
        ~Scope();

        Device& device() const { return device_; }

      private:
        const ContextGuard context_;
        Call& call_;
        const uint64_t written_;
        Device& device_;
        Stream& stream_;
        Stream* outer_ = nullptr;
    };

    // How many cards suit these kernels. It opens none of them.
    static int64_t count();

    Array allocate(int64_t size, DType dtype);

    // Memory that the caller keeps alive.
    Array borrow(void* data, int64_t size, DType dtype);

    void zero(Array& array);

    // Waits.
    int64_t read(const Array& array, int64_t i);

    int64_t vector_cores() const { return vector_cores_; }
    int64_t cube_cores() const { return cube_cores_; }
    int64_t memory_bytes() const { return memory_bytes_; }
    int64_t parallelism() const { return vector_cores_ * driver::kThreads; }
    std::string description() const;

    PoolSizes pool_sizes() { return allocator_.sizes(); }
    void release_cached_memory() { allocator_.release_cached(); }
    void set_pool_limit(int64_t bytes) { allocator_.set_limit(bytes); }

    Streams& streams() { return streams_; }

    // Those of the calling thread's Scope.
    Stream& stream() const;
    uint32_t* fault_word() const { return stream().fault_word(); }

    template <class Kernel, class... Arguments>
    void launch(Work work, Arguments... arguments) {
        if (work.items <= 0) return record_kernel(Kernel::name);
        const Grid grid = grid_for(work);
        NPS_LAUNCH(*this, Kernel::name, (driver::entry<Kernel>), grid.blocks, 0, grid.share,
                   work.items, fault_word(), driver::SignatureOf<Kernel>::pack(arguments...));
    }

  private:
    struct Grid {
        uint32_t blocks;
        int64_t share;  // of one block: threads on the 950, items on the 910B
    };

    static Device& open(int ordinal);
    explicit Device(int ordinal);
    Grid grid_for(Work work) const;

    const std::string soc_name_;
    const int64_t vector_cores_;
    const int64_t cube_cores_;
    const int64_t memory_bytes_;
    Streams streams_;
    Allocator allocator_;
};

}  // namespace nps
