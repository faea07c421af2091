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

__aicore__ AscendC::TEventID fetch_event(AscendC::HardEvent event);
__aicore__ AscendC::TEventID allocate_event(AscendC::HardEvent event);
__aicore__ void release_event(AscendC::HardEvent event, AscendC::TEventID id);

__aicore__ int32_t open_queue(AscendC::TPosition position, int32_t depth, int32_t buffers,
                              int64_t bytes);
__aicore__ Local allocate_tensor(int32_t queue);
__aicore__ void enqueue_tensor(int32_t queue, const Local& tensor);
__aicore__ Local dequeue_tensor(int32_t queue);
__aicore__ void free_tensor(int32_t queue, const Local& tensor);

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

template <TPosition pos, int32_t depth>
class TQue {
  public:
    __aicore__ TQue() : queue_(-1) {}

    template <class T>
    __aicore__ LocalTensor<T> AllocTensor() {
        return LocalTensor<T>(nps::sim::allocate_tensor(queue_));
    }

    template <class T>
    __aicore__ bool EnQue(const LocalTensor<T>& tensor) {
        nps::sim::enqueue_tensor(queue_, tensor.model());
        return true;
    }

    template <class T>
    __aicore__ LocalTensor<T> DeQue() {
        return LocalTensor<T>(nps::sim::dequeue_tensor(queue_));
    }

    template <class T>
    __aicore__ void FreeTensor(LocalTensor<T>& tensor) {
        nps::sim::free_tensor(queue_, tensor.model());
    }

  private:
    friend class TPipe;
    int32_t queue_;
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

    template <TPosition pos, int32_t depth>
    __aicore__ bool InitBuffer(TQue<pos, depth>& que, uint8_t num, uint32_t len) {
        que.queue_ = nps::sim::open_queue(pos, depth, num, len);
        return true;
    }

    __aicore__ TEventID FetchEventID(HardEvent evt) { return nps::sim::fetch_event(evt); }

    template <HardEvent evt>
    __aicore__ TEventID AllocEventID() {
        return nps::sim::allocate_event(evt);
    }

    template <HardEvent evt>
    __aicore__ void ReleaseEventID(TEventID id) {
        nps::sim::release_event(evt, id);
    }
};

}  // namespace AscendC

__aicore__ AscendC::TPipe* GetTPipePtr();
