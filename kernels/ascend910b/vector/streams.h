// Arrays that pass through UB in order. Tiles come in pairs, so that a copy engine works on one
// while the vector unit works on the other.
#pragma once

#include "kernels/ascend910b/vector/steps.h"

namespace nps::vec {

inline constexpr int32_t kTile = 2048;

NPS_DEVICE int32_t length_of(Segment range) {
    return static_cast<int32_t>(range.end - range.begin);
}

// The part of `size` elements that falls to item `item`, when each has `span`.
NPS_DEVICE Segment span_of(int64_t item, int64_t span, int64_t size) {
    return {smaller(item * span, size), smaller((item + 1) * span, size)};
}

template <class T>
class InputTiles {
  public:
    __aicore__ InputTiles(UnifiedBuffer& ub, In<T> array, Segment range)
        : pair_(ub.take<T>(2 * kTile)), array_(array), end_(range.end), first_(range.begin) {
        prefetch();
    }

    // Gives the vector unit the next tile, if there is one.
    NPS_DEVICE bool advance() {
        first_ += size_;
        if (first_ == end_) return false;
        size_ = coming_;
        half_ = kTile - half_;
        order<Event::MTE2_V>();
        order<Event::V_MTE2>();
        prefetch();
        return true;
    }

    NPS_DEVICE Tile<T> tile() const { return pair_[half_]; }
    NPS_DEVICE int32_t size() const { return size_; }
    NPS_DEVICE Segment range() const { return {first_, first_ + size_}; }

  private:
    NPS_DEVICE void prefetch() {
        const int64_t first = first_ + size_;
        coming_ = static_cast<int32_t>(smaller<int64_t>(end_ - first, kTile));
        if (coming_ > 0) copy_in<T>(pair_[kTile - half_], array_ + first, coming_);
    }

    Tile<T> pair_;
    In<T> array_;
    int64_t end_;
    int64_t first_;
    int32_t size_ = 0;
    int32_t coming_ = 0;
    int32_t half_ = 0;
};

template <class T>
class OutputTiles {
  public:
    __aicore__ OutputTiles(UnifiedBuffer& ub, Out<T> first)
        : pair_(ub.take<T>(2 * kTile)), next_(first) {}

    // For the vector unit to fill.
    NPS_DEVICE Tile<T> tile() const { return pair_[half_]; }

    NPS_DEVICE void send(int32_t count) {
        order<Event::MTE3_V>();
        order<Event::V_MTE3>();
        if (count > 0) copy_out<T>(next_, tile(), count);
        next_ += count;
        half_ = kTile - half_;
    }

  private:
    Tile<T> pair_;
    Out<T> next_;
    int32_t half_ = 0;
};

// For scalar code that writes an array forwards. It must end with `flush`.
template <class T>
class Writer {
  public:
    __aicore__ Writer(UnifiedBuffer& ub, Out<T> first)
        : window_(ub.take<T>(kWindow)), next_(first) {}

    NPS_DEVICE void put(T value) {
        window_.SetValue(size_++, value);
        if (size_ == kWindow) flush();
    }

    NPS_DEVICE void flush() {
        if (size_ == 0) return;
        order<Event::S_MTE3>();
        copy_out<T>(next_, window_, size_);
        order<Event::MTE3_S>();
        next_ += size_;
        size_ = 0;
    }

  private:
    static constexpr int32_t kWindow = 512;

    Tile<T> window_;
    Out<T> next_;
    int32_t size_ = 0;
};

}  // namespace nps::vec
