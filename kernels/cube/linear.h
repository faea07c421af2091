// y = x @ weight.T on the Cube, in float16 with float sums, for both chips.
//
// A core takes output tiles round-robin. Slices of K go to L1, and from there in steps to L0A and
// L0B; each of the three has two stages, so that copies overlap the products. The flag with a
// stage's number is set while that stage is free.
#pragma once

#include <cstdint>

#include "kernel_operator.h"
#include "kernels/cube/layout.h"

namespace nps::cube {

class TileMultiplier {
  public:
    __aicore__ TileMultiplier(__gm__ uint16_t* x, __gm__ uint16_t* weight, __gm__ uint16_t* y,
                              const Product& product)
        : product_(product),
          step_(least(kSlice, kL0Stage / most(product.tile.rows, product.tile.columns))),
          sum_stages_(2 * product.tile.rows * product.tile.columns <= kLargestTile ? 2 : 1) {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
        weight_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(weight));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
    }

    __aicore__ void run() {
        for (int32_t stage = 0; stage < 2; ++stage) {
            AscendC::SetFlag<Event::MTE1_MTE2>(stage);
            AscendC::SetFlag<Event::M_MTE1>(stage);
            AscendC::SetFlag<Event::FIX_M>(stage);
        }
        const Tile tile = product_.tile;
        const int64_t across = (product_.n + tile.columns - 1) / tile.columns;
        const int64_t tiles = (product_.m + tile.rows - 1) / tile.rows * across;
        for (int64_t i = AscendC::GetBlockIdx(); i < tiles; i += AscendC::GetBlockNum()) {
            const int64_t row = i / across * tile.rows;
            const int64_t column = i % across * tile.columns;
            multiply({row, least(tile.rows, product_.m - row)},
                     {column, least(tile.columns, product_.n - column)});
        }
        for (int32_t stage = 0; stage < 2; ++stage) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(stage);
            AscendC::WaitFlag<Event::M_MTE1>(stage);
            AscendC::WaitFlag<Event::FIX_M>(stage);
        }
    }

  private:
    using Event = AscendC::HardEvent;
    using Position = AscendC::TPosition;
    using Local = AscendC::LocalTensor<half>;
    using Global = AscendC::GlobalTensor<half>;
    using Sums = AscendC::LocalTensor<float>;

    static constexpr int64_t kSlice = 256;
    static constexpr int64_t kL0Stage = 16 * 1024;  // elements: half of L0A or L0B
    static constexpr int64_t kLongestPitch = 65535;

    struct Span {
        int64_t first;
        int64_t size;
    };

    __aicore__ static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
    __aicore__ static int64_t most(int64_t a, int64_t b) { return a < b ? b : a; }
    __aicore__ static int64_t padded(int64_t size) { return (size + kSide - 1) / kSide * kSide; }
    __aicore__ static uint16_t field(int64_t value) { return static_cast<uint16_t>(value); }

    template <Event event>
    __aicore__ static void hand_over(int32_t stage) {
        AscendC::SetFlag<event>(stage);
        AscendC::WaitFlag<event>(stage);
    }

    template <class T>
    __aicore__ static AscendC::LocalTensor<T> tensor(Position position, int64_t first,
                                                     int64_t size) {
        return AscendC::LocalTensor<T>(position, static_cast<uint32_t>(first * sizeof(T)),
                                       static_cast<uint32_t>(size));
    }

    __aicore__ void multiply(Span rows, Span columns) {
        const Tile tile = product_.tile;
        const int64_t area = tile.rows * tile.columns;
        const Sums sums = tensor<float>(Position::CO1, sum_stage_ * area, area);
        AscendC::WaitFlag<Event::FIX_M>(sum_stage_);
        for (int64_t first = 0; first < product_.k; first += kSlice) {
            const Span slice{first, least(kSlice, product_.k - first)};
            const int64_t base = l1_stage_ * (tile.rows + tile.columns) * kSlice;
            const Local a = tensor<half>(Position::A1, base, tile.rows * kSlice);
            const Local b =
                tensor<half>(Position::B1, base + tile.rows * kSlice, tile.columns * kSlice);
            AscendC::WaitFlag<Event::MTE1_MTE2>(l1_stage_);
            fetch_x(a, rows, slice);
            fetch_weight(b, columns, slice);
            hand_over<Event::MTE2_MTE1>(l1_stage_);
            accumulate(sums, a, b, rows.size, columns.size, slice);
            AscendC::SetFlag<Event::MTE1_MTE2>(l1_stage_);
            l1_stage_ ^= 1;
        }
        hand_over<Event::M_FIX>(sum_stage_);
        const int64_t pitch = padded(product_.n);
        AscendC::Fixpipe(
            y_[rows.first * pitch + columns.first], sums,
            AscendC::FixpipeParamsV220{field(padded(columns.size)), field(rows.size),
                                       field(padded(rows.size)), static_cast<uint32_t>(pitch),
                                       false, QuantMode_t::F322F16, 0, 1, 0, 0, 0});
        AscendC::SetFlag<Event::FIX_M>(sum_stage_);
        sum_stage_ = (sum_stage_ + 1) % sum_stages_;
    }

    // Mmad would read a single row as a vector, in another layout, so one row is given twice.
    __aicore__ void fetch_x(const Local& to, Span rows, Span slice) {
        fetch_rows(to, x_, rows, slice);
        if (rows.size == 1) fetch_rows(to[kSide], x_, rows, slice);
    }

    __aicore__ void fetch_weight(const Local& to, Span rows, Span slice) {
        if (!product_.packed) return fetch_rows(to, weight_, rows, slice);
        const int64_t panel = rows.first / kPanel * kPanel;
        const int64_t panel_rows = least(kPanel, padded(product_.n) - panel);
        const int64_t first =
            panel * padded(product_.k) + slice.first * panel_rows + (rows.first - panel) * kSide;
        AscendC::DataCopy(
            to, weight_[first],
            AscendC::DataCopyParams{field(padded(slice.size) / kSide), field(padded(rows.size)),
                                    field(panel_rows - padded(rows.size)), 0});
    }

    // From a row-major matrix of k columns, into strips of 16 that the copy pads with zeros.
    __aicore__ void fetch_rows(const Local& to, const Global& from, Span rows, Span slice) {
        const bool at_once = product_.k <= kLongestPitch;
        const int64_t count = at_once ? rows.size : 1;
        const uint16_t pitch = field(at_once ? product_.k : slice.size);
        for (int64_t row = 0; row < rows.size; row += count) {
            AscendC::DataCopy(to[row * kSide], from[(rows.first + row) * product_.k + slice.first],
                              AscendC::Nd2NzParams{1, field(count), field(slice.size), 0, pitch,
                                                   field(padded(rows.size)), 1, 0});
        }
    }

    __aicore__ void accumulate(const Sums& sums, const Local& a, const Local& b, int64_t rows,
                               int64_t columns, Span slice) {
        const int64_t m = most(rows, 2);
        for (int64_t done = 0; done < slice.size; done += step_) {
            const int64_t depth = padded(least(step_, slice.size - done));
            const Local left = tensor<half>(Position::A2, l0_stage_ * kL0Stage, kL0Stage);
            const Local right = tensor<half>(Position::B2, l0_stage_ * kL0Stage, kL0Stage);
            AscendC::WaitFlag<Event::M_MTE1>(l0_stage_);
            load_left(left, a[done * padded(rows)], padded(rows) / kSide, depth / kSide);
            load_as_is(right, b[done * padded(columns)], padded(columns) / kSide, depth / kSide);
            hand_over<Event::MTE1_M>(l0_stage_);
            AscendC::Mmad(sums, left, right,
                          AscendC::MmadParams{field(m), field(columns), field(depth), 0, false,
                                              slice.first + done == 0});
            // The chip orders only larger products by itself.
            if (m / kSide * (columns / kSide) < 10) AscendC::PipeBarrier<PIPE_M>();
            AscendC::SetFlag<Event::M_MTE1>(l0_stage_);
            l0_stage_ ^= 1;
        }
    }

    // Both move `strips` strips of `height` fractals. L0A wants them by rows on arch 2201.
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
    __aicore__ static void load_as_is(const Local& to, const Local& from, int64_t height,
                                      int64_t strips) {
        AscendC::LoadData(to, from,
                          AscendC::LoadData2DParamsV2{0, 0, field(height), field(strips),
                                                      field(height), field(height), false, 0});
    }

    __aicore__ static void load_left(const Local& to, const Local& from, int64_t height,
                                     int64_t strips) {
        load_as_is(to, from, height, strips);
    }
#else
    __aicore__ static void load_as_is(const Local& to, const Local& from, int64_t height,
                                      int64_t strips) {
        const auto fractals = static_cast<uint8_t>(height * strips);
        AscendC::LoadData(to, from, AscendC::LoadData2DParams{0, fractals, 1, 0, 0, false, 0});
    }

    __aicore__ static void load_left(const Local& to, const Local& from, int64_t height,
                                     int64_t strips) {
        for (int64_t row = 0; row < height; ++row) {
            AscendC::LoadData(to[row * strips * kSide * kSide], from,
                              AscendC::LoadData2DParams{field(row), static_cast<uint8_t>(strips),
                                                        field(height), 0, 0, false, 0});
        }
    }
#endif

    Global x_;
    Global weight_;
    Global y_;
    const Product product_;
    const int64_t step_;
    const int32_t sum_stages_;
    int32_t l1_stage_ = 0;
    int32_t l0_stage_ = 0;
    int32_t sum_stage_ = 0;
};

__global__ __cube__ void linear_kernel(__gm__ uint16_t* x, __gm__ uint16_t* weight,
                                       __gm__ uint16_t* y, Product product) {
    AscendC::InitSocState();
    TileMultiplier(x, weight, y, product).run();
    AscendC::PipeBarrier<PIPE_ALL>();
}

}  // namespace nps::cube
