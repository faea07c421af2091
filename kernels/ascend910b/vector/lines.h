// Dense kernels for operands whose last axis is contiguous. Its lines are cut into pieces of a
// tile, and each core takes a range of those.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/ascend910b/vector/staged.h"
#include "kernels/common/dense/grid.h"
#include "kernels/common/dense/operation.h"

namespace nps::vec {

inline constexpr int32_t kLineBytes = 32 * 1024;

class LinePieces {
  public:
    __aicore__ LinePieces(int64_t lines, int64_t rows, int64_t length, int32_t longest)
        : rows_(rows),
          length_(length),
          longest_(longest),
          per_line_((length + longest - 1) / longest),
          count_(lines * per_line_) {}

    NPS_DEVICE Segment share(int64_t core, int64_t cores) const {
        return {count_ * core / cores, count_ * (core + 1) / cores};
    }

    NPS_DEVICE dense::Position start(int64_t piece) const {
        const dense::Position at = dense::position_of(piece, rows_, per_line_);
        return {at.plane, at.row, at.column * longest_};
    }

    NPS_DEVICE int32_t length_from(dense::Position at) const {
        return static_cast<int32_t>(smaller<int64_t>(length_ - at.column, longest_));
    }

  private:
    int64_t rows_;
    int64_t length_;
    int32_t longest_;
    int64_t per_line_;
    int64_t count_;
};

// Fills tiles with 16 bytes over and over.
class Repeater {
  public:
    __aicore__ explicit Repeater(UnifiedBuffer& ub) : block_(ub.take<uint64_t>(4)) {}

    // `words` is a number of whole repeats.
    NPS_DEVICE void fill(const Ints& to, int32_t words, uint64_t low, uint64_t high) const {
        order<Event::V_S>();
        for (uint32_t i = 0; i < 4; ++i) block_.SetValue(i, i % 2 == 0 ? low : high);
        order<Event::S_V>();
        plus_scalar(to, view<int32_t>(block_), 0, uint64_t{kLanes},
                    static_cast<uint8_t>(words / kLanes), AscendC::UnaryRepeatParams(1, 0, 8, 0));
    }

  private:
    Tile<uint64_t> block_;
};

// Here and in CopyLines, lengths and strides are in bytes.
struct FillLines {
    static constexpr const char* name = "fill";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t lines, int64_t rows,
                                 int64_t length, Out<uint8_t> out, int64_t o0, int64_t o1,
                                 uint64_t low, uint64_t high) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const LinePieces pieces(lines, rows, length, kLineBytes);
        const Tile<uint8_t> tile = ub.take<uint8_t>(kLineBytes);
        Repeater(ub).fill(view<int32_t>(tile), round_up(pieces.length_from({}), 256) / 4, low,
                          high);
        order<Event::V_MTE3>();
        const Segment share = pieces.share(core, cores);
        for (int64_t piece = share.begin; piece < share.end; ++piece) {
            const dense::Position at = pieces.start(piece);
            copy_out<uint8_t>(out + offset_of(at, o0, o1, 1), tile, pieces.length_from(at));
        }
        return Fault::none;
    }
};

struct CopyLines {
    static constexpr const char* name = "copy";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t lines, int64_t rows,
                                 int64_t length, Out<uint8_t> out, int64_t o0, int64_t o1,
                                 In<uint8_t> source, int64_t s0, int64_t s1) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Staged<uint8_t> tiles(ub, kLineBytes);
        const LinePieces pieces(lines, rows, length, kLineBytes);
        const Segment share = pieces.share(core, cores);
        for (int64_t piece = share.begin; piece < share.end; ++piece) {
            const dense::Position at = pieces.start(piece);
            const Tile<uint8_t> tile = tiles.next();
            copy_in<uint8_t>(tile, source + offset_of(at, s0, s1, 1), pieces.length_from(at));
            hand_over<Event::MTE2_MTE3, Event::MTE3_MTE2>();
            copy_out<uint8_t>(out + offset_of(at, o0, o1, 1), tile, pieces.length_from(at));
        }
        return Fault::none;
    }
};

// An operand of a map, which is contiguous along a line or constant along it.
template <class T>
class MapOperand {
  public:
    __aicore__ MapOperand(UnifiedBuffer& ub, bool is_constant)
        : tiles_(ub, is_constant ? 0 : kFloats<T>),
          widened_(ub, is_constant ? 0 : kFloats<T>),
          constant_(ub.take<float>(is_constant ? kFloats<T> : 0)),
          repeater_(ub),
          is_constant_(is_constant) {}

    NPS_DEVICE Floats fetch(In<T> from, int32_t count) {
        if (!is_constant_) {
            const Tile<Part<T>> tile = tiles_.next();
            copy_in<Part<T>>(tile, parts_of<T>(from), count);
            hand_over<Event::MTE2_V, Event::V_MTE2>();
            return widened_.read(tile, count);
        }
        if (from != held_ || count > held_count_) {
            const uint64_t bits = twice_if_real(widen(load(from, 0)));
            held_ = from;
            held_count_ = round_up(count, kLanes);
            repeater_.fill(view<int32_t>(constant_), held_count_, bits, bits);
        }
        return constant_;
    }

  private:
    NPS_DEVICE static uint64_t twice_if_real(Accumulator<T> value) {
        if constexpr (is_complex<T>) {
            return bit_cast<uint64_t>(value);
        } else {
            return bit_cast<uint64_t>(Complex<float>{value, value});
        }
    }

    Staged<Part<T>> tiles_;
    Widened<T> widened_;
    Floats constant_;
    Repeater repeater_;
    bool is_constant_;
    In<T> held_ = nullptr;
    int32_t held_count_ = 0;
};

template <class T>
struct MapLines {
    static constexpr const char* name = "map";
    using Operation = dense::Operation;

    // The vendor does not promise that vector quotients and roots are rounded correctly.
    static constexpr bool computes(Operation operation) {
        return operation == Operation::add || operation == Operation::subtract ||
               operation == Operation::multiply ||
               (operation == Operation::absolute && !is_complex<T>);
    }

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, int64_t lines, int64_t rows,
                                 int64_t length, Out<T> out, int64_t o0, int64_t o1, In<T> a,
                                 int64_t a0, int64_t a1, int64_t a2, In<T> b, int64_t b0,
                                 int64_t b1, int64_t b2, Operation operation) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Pairs<T> pairs(ub);
        const Floats spare = ub.take<float>(is_complex<T> ? 2 * kFloats<T> : 0);
        MapOperand<T> first(ub, a2 == 0), second(ub, b2 == 0);
        Staged<Part<T>> results(ub, kFloats<T>);
        const Widened<T> widened(ub, kFloats<T>);
        const bool is_binary = operation < dense::first_unary_operation;
        const LinePieces pieces(lines, rows, length, kFloats<T> / kParts<T>);
        const Segment share = pieces.share(core, cores);
        for (int64_t piece = share.begin; piece < share.end; ++piece) {
            const dense::Position at = pieces.start(piece);
            const int32_t count = pieces.length_from(at) * kParts<T>;
            const Floats x = first.fetch(a + offset_of(at, a0, a1, a2), count);
            const Floats y = is_binary ? second.fetch(b + offset_of(at, b0, b1, b2), count) : x;
            const Tile<Part<T>> result = results.next();
            if (is_complex<T> && operation == Operation::multiply) {
                multiply_pairs(pairs, widened.place_for(result), x, y, spare, count);
            } else {
                compute(operation, widened.place_for(result), x, y, count);
            }
            widened.write(result, count);
            hand_over<Event::V_MTE3, Event::MTE3_V>();
            copy_out<Part<T>>(parts_of<T>(out + offset_of(at, o0, o1, 1)), result, count);
        }
        return Fault::none;
    }

    NPS_DEVICE static void compute(Operation operation, const Floats& to, const Floats& x,
                                   const Floats& y, int32_t count) {
        if (operation == Operation::add) AscendC::Add(to, x, y, count);
        if (operation == Operation::subtract) AscendC::Sub(to, x, y, count);
        if (operation == Operation::multiply) AscendC::Mul(to, x, y, count);
        if (operation == Operation::absolute) AscendC::Abs(to, x, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

    NPS_DEVICE static void multiply_pairs(const Pairs<T>& pairs, const Floats& to, const Floats& x,
                                          const Floats& y, const Floats& spare, int32_t count) {
        const Floats turned = spare[kFloats<T>];
        pairs.spread_part(to, x, 0, count);
        pairs.spread_part(spare, x, 1, count);
        pairs.times_i(turned, y, count);
        times(to, to, y, count);
        times(spare, spare, turned, count);
        plus(to, to, spare, count);
    }
};

}  // namespace nps::vec
