// Stands for the vendor's kernel_tpipe.h, as far as the unified buffer goes.
#pragma once

#include "src/sim/tensor/api/sync.h"
#include "src/sim/tensor/api/tensors.h"

namespace AscendC {
class TPipe;
}

namespace nps::sim {

__aicore__ void open_pipe(AscendC::TPipe* pipe);
__aicore__ void close_pipe();
__aicore__ Local reserve_buffer(AscendC::TPosition position, int64_t bytes);
__aicore__ Local part_of_buffer(const Local& buffer, int64_t offset, int64_t bytes);

}  // namespace nps::sim

namespace AscendC {

template <TPosition pos = TPosition::VECCALC>
class TBuf {
  public:
    __aicore__ TBuf() : model_() {}

    template <class T>
    __aicore__ LocalTensor<T> Get() {
        return LocalTensor<T>(model_);
    }

    template <class T>
    __aicore__ LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        return LocalTensor<T>(nps::sim::part_of_buffer(model_, bufOffset, size * sizeof(T)));
    }

  private:
    friend class TPipe;
    nps::sim::Local model_;
};

class TPipe {
  public:
    __aicore__ TPipe() { nps::sim::open_pipe(this); }
    __aicore__ ~TPipe() noexcept(false) { nps::sim::close_pipe(); }
    TPipe(const TPipe&) = delete;

    template <TPosition pos>
    __aicore__ bool InitBuffer(TBuf<pos>& buf, uint32_t len) {
        buf.model_ = nps::sim::reserve_buffer(pos, len);
        return true;
    }

    // The lowest id that is not allocated, and the model has no call that allocates one.
    __aicore__ TEventID FetchEventID(HardEvent) { return 0; }
};

}  // namespace AscendC

__aicore__ AscendC::TPipe* GetTPipePtr();
