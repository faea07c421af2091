// Stands for the vendor's elementwise kernel_operator_vec_*_intf.h. Each call has two forms: the
// first `count` elements, or `repeatTime` repeats of `mask` elements with strides.
#pragma once

#include "src/sim/tensor/api/tensors.h"

namespace AscendC {

struct BinaryRepeatParams {
    __aicore__ BinaryRepeatParams() {}
    __aicore__ BinaryRepeatParams(uint8_t dstBlkStride, uint8_t src0BlkStride,
                                  uint8_t src1BlkStride, uint8_t dstRepStride,
                                  uint8_t src0RepStride, uint8_t src1RepStride)
        : dstBlkStride(dstBlkStride),
          src0BlkStride(src0BlkStride),
          src1BlkStride(src1BlkStride),
          dstRepStride(dstRepStride),
          src0RepStride(src0RepStride),
          src1RepStride(src1RepStride) {}

    uint8_t dstBlkStride = 1;
    uint8_t src0BlkStride = 1;
    uint8_t src1BlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t src0RepStride = 8;
    uint8_t src1RepStride = 8;
};

struct UnaryRepeatParams {
    __aicore__ UnaryRepeatParams() {}
    __aicore__ UnaryRepeatParams(uint16_t dstBlkStride, uint16_t srcBlkStride, uint8_t dstRepStride,
                                 uint8_t srcRepStride)
        : dstBlkStride(dstBlkStride),
          srcBlkStride(srcBlkStride),
          dstRepStride(dstRepStride),
          srcRepStride(srcRepStride) {}

    uint16_t dstBlkStride = 1;
    uint16_t srcBlkStride = 1;
    uint8_t dstRepStride = 8;
    uint8_t srcRepStride = 8;
};

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC
};

}  // namespace AscendC

namespace nps::sim {

// Repeats are wide here, so that a count past 255 is reported where the chip would truncate it.
struct Extent {
    bool strided;
    int64_t elements;  // of one repeat if strided, else in all
    int64_t repeats;
};

// Strides are in 32-byte blocks, and count only if the extent is strided.
struct Lanes {
    Local tensor;
    int64_t block_stride = 1;
    int64_t repeat_stride = 0;
};

enum class Operation : uint8_t {
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
    And,
    Or,
    Adds,
    Muls,
    Maxs,
    Mins,
    ShiftLeft,
    ShiftRight,
    Abs,
    Sqrt,
    Not,
};

__aicore__ void combine(Operation, const Extent&, const Lanes& to, const Lanes& a, const Lanes& b);
__aicore__ void transform(Operation, const Extent&, const Lanes& to, const Lanes& a, uint64_t word);
__aicore__ void cast(AscendC::RoundMode, const Extent&, const Lanes& to, const Lanes& from);
__aicore__ void duplicate(const Extent&, const Lanes& to, uint64_t word);
__aicore__ void count_up(const Local& to, uint64_t first, int64_t count);
__aicore__ void sum_repeats(const Extent&, const Local& to, int64_t to_stride, const Lanes& from);

}  // namespace nps::sim

namespace AscendC {

#define NPS_COUNT {false, count, 0}
#define NPS_REPEATS {true, static_cast<int64_t>(mask), repeatTime}
#define NPS_LANES(operand) \
    {operand.model(), repeatParams.operand##BlkStride, repeatParams.operand##RepStride}

#define NPS_BINARY(Name)                                                                           \
    template <class T>                                                                             \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0,             \
                                const LocalTensor<T>& src1, int32_t count) {                       \
        nps::sim::combine(nps::sim::Operation::Name, NPS_COUNT, {dst.model()}, {src0.model()},     \
                          {src1.model()});                                                         \
    }                                                                                              \
    template <class T>                                                                             \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0,             \
                                const LocalTensor<T>& src1, uint64_t mask, int64_t repeatTime,     \
                                const BinaryRepeatParams& repeatParams) {                          \
        nps::sim::combine(nps::sim::Operation::Name, NPS_REPEATS, NPS_LANES(dst), NPS_LANES(src0), \
                          NPS_LANES(src1));                                                        \
    }

#define NPS_WITH_SCALAR(Name)                                                                   \
    template <class T>                                                                          \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,           \
                                const T& scalarValue, int32_t count) {                          \
        nps::sim::transform(nps::sim::Operation::Name, NPS_COUNT, {dst.model()}, {src.model()}, \
                            nps::sim::to_word(scalarValue));                                    \
    }                                                                                           \
    template <class T>                                                                          \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,           \
                                const T& scalarValue, uint64_t mask, int64_t repeatTime,        \
                                const UnaryRepeatParams& repeatParams) {                        \
        nps::sim::transform(nps::sim::Operation::Name, NPS_REPEATS, NPS_LANES(dst),             \
                            NPS_LANES(src), nps::sim::to_word(scalarValue));                    \
    }

#define NPS_UNARY(Name)                                                                         \
    template <class T>                                                                          \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,           \
                                int32_t count) {                                                \
        nps::sim::transform(nps::sim::Operation::Name, NPS_COUNT, {dst.model()}, {src.model()}, \
                            0);                                                                 \
    }                                                                                           \
    template <class T>                                                                          \
    __aicore__ inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,           \
                                uint64_t mask, int64_t repeatTime,                              \
                                const UnaryRepeatParams& repeatParams) {                        \
        nps::sim::transform(nps::sim::Operation::Name, NPS_REPEATS, NPS_LANES(dst),             \
                            NPS_LANES(src), 0);                                                 \
    }

NPS_BINARY(Add)
NPS_BINARY(Sub)
NPS_BINARY(Mul)
NPS_BINARY(Div)
NPS_BINARY(Max)
NPS_BINARY(Min)
NPS_BINARY(And)
NPS_BINARY(Or)
NPS_WITH_SCALAR(Adds)
NPS_WITH_SCALAR(Muls)
NPS_WITH_SCALAR(Maxs)
NPS_WITH_SCALAR(Mins)
NPS_WITH_SCALAR(ShiftLeft)
NPS_WITH_SCALAR(ShiftRight)
NPS_UNARY(Abs)
NPS_UNARY(Sqrt)
NPS_UNARY(Not)

template <class T, class U>
__aicore__ inline void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                            RoundMode roundMode, uint32_t count) {
    nps::sim::cast(roundMode, NPS_COUNT, {dst.model()}, {src.model()});
}

template <class T, class U>
__aicore__ inline void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                            RoundMode roundMode, uint64_t mask, int64_t repeatTime,
                            const UnaryRepeatParams& repeatParams) {
    nps::sim::cast(roundMode, NPS_REPEATS, NPS_LANES(dst), NPS_LANES(src));
}

template <class T>
__aicore__ inline void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, int32_t count) {
    nps::sim::duplicate(NPS_COUNT, {dst.model()}, nps::sim::to_word(scalarValue));
}

template <class T>
__aicore__ inline void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, uint64_t mask,
                                 int64_t repeatTime, uint16_t dstBlockStride,
                                 uint8_t dstRepeatStride) {
    nps::sim::duplicate(NPS_REPEATS, {dst.model(), dstBlockStride, dstRepeatStride},
                        nps::sim::to_word(scalarValue));
}

template <class T>
__aicore__ inline void CreateVecIndex(LocalTensor<T> dst, const T& firstValue, uint32_t count) {
    nps::sim::count_up(dst.model(), nps::sim::to_word(firstValue), count);
}

template <class T>
__aicore__ inline void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                      int32_t mask, int32_t repeatTime, int32_t dstRepStride,
                                      int32_t srcBlkStride, int32_t srcRepStride) {
    nps::sim::sum_repeats(NPS_REPEATS, dst.model(), dstRepStride,
                          {src.model(), srcBlkStride, srcRepStride});
}

#undef NPS_UNARY
#undef NPS_WITH_SCALAR
#undef NPS_BINARY
#undef NPS_LANES
#undef NPS_REPEATS
#undef NPS_COUNT

}  // namespace AscendC
