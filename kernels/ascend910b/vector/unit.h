// What every vector kernel uses: the unified buffer (UB), copies to and from it, and events.
//
// A vector kernel is a common kernel with one item for each core, whose body makes a Pipe and a
// UnifiedBuffer.
#pragma once

#include "kernels/common/kernel.h"

namespace nps::vec {

template <class T>
using Tile = AscendC::LocalTensor<T>;
using Ints = Tile<int32_t>;
using Floats = Tile<float>;
using Event = AscendC::HardEvent;

// Always a local of its own. Its address is stored in a global, so the compiler would keep no
// member of an object that held it in a register.
using Pipe = AscendC::TPipe;

// Four-byte elements in a 32-byte block, and in one repeat of the vector unit.
inline constexpr int32_t kBlock = 8;
inline constexpr int32_t kLanes = 64;

template <class T>
NPS_DEVICE T round_up(T value, int32_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

template <class To, class From>
NPS_DEVICE Tile<To> view(const Tile<From>& tile) {
    return tile.template ReinterpretCast<To>();
}

// What the second pipe is given from now on waits for all that the first was given so far.
template <Event event>
NPS_DEVICE void order() {
    const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(event));
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

// Hands out all the UB that a kernel may use. Tiles start at multiples of 256 bytes, as sorts need.
class UnifiedBuffer {
  public:
    static constexpr uint32_t kBytes = 184 * 1024 - 256;

    __aicore__ explicit UnifiedBuffer(Pipe& pipe) { pipe.InitBuffer(buffer_, kBytes); }

    template <class T>
    NPS_DEVICE Tile<T> take(int32_t count) {
        const uint32_t begin = used_;
        used_ += round_up<uint32_t>(count * sizeof(T), 256);
        return buffer_.GetWithOffset<T>((used_ - begin) / sizeof(T), begin);
    }

  private:
    AscendC::TBuf<AscendC::TPosition::VECIN> buffer_;
    uint32_t used_ = 0;
};

template <class T>
NPS_DEVICE AscendC::GlobalTensor<T> global(In<T> array) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(const_cast<Out<T>>(array));
    return tensor;
}

template <class T>
NPS_DEVICE AscendC::DataCopyExtParams one_run(int32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
}

// Overwrites `to` up to the end of a block.
template <class T>
NPS_DEVICE void copy_in(const Tile<T>& to, In<T> from, int32_t count) {
    AscendC::DataCopyPad(to, global<T>(from), one_run<T>(count),
                         AscendC::DataCopyPadExtParams<T>());
}

// Fills the rest of the last block with `filler`.
NPS_DEVICE void copy_in(const Ints& to, In<int32_t> from, int32_t count, int32_t filler) {
    const auto rest = static_cast<uint8_t>(round_up(count, kBlock) - count);
    AscendC::DataCopyPad(to, global<int32_t>(from), one_run<int32_t>(count),
                         AscendC::DataCopyPadExtParams<int32_t>(true, 0, rest, filler));
}

template <class T>
NPS_DEVICE void copy_out(Out<T> to, const Tile<T>& from, int32_t count) {
    AscendC::DataCopyPad(global<T>(to), from, one_run<T>(count));
}

// For scalar code that walks an array forwards: one copy brings the next elements to UB, where each
// cache line of global memory would stall the core on its own.
template <class T>
class Reader {
  public:
    static constexpr int32_t kWindow = 256;

    __aicore__ Reader(UnifiedBuffer& ub, In<T> array)
        : window_(ub.take<T>(kWindow)), array_(array) {}

    // Reads no further ahead than `end`, which is past `i`.
    NPS_DEVICE T at(int64_t i, int64_t end) {
        if (!within(i - first_, size_)) {
            first_ = i;
            size_ = static_cast<int32_t>(smaller<int64_t>(end - i, kWindow));
            order<Event::S_MTE2>();
            copy_in<T>(window_, array_ + i, size_);
            order<Event::MTE2_S>();
        }
        return window_.GetValue(static_cast<uint32_t>(i - first_));
    }

  private:
    Tile<T> window_;
    In<T> array_;
    int64_t first_ = 0;
    int32_t size_ = 0;
};

}  // namespace nps::vec
