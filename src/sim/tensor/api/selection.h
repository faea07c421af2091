// Stands for the vendor's vector interfaces that compare, select and rearrange.
#pragma once

#include "src/sim/tensor/api/tensors.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_TENSOR_SCALAR_MODE = 1, VSEL_TENSOR_TENSOR_MODE };

struct GatherMaskParams {
    __aicore__ GatherMaskParams() {}
    __aicore__ GatherMaskParams(uint8_t src0BlockStride, uint16_t repeatTimes,
                                uint16_t src0RepeatStride, uint8_t src1RepeatStride)
        : src0BlockStride(src0BlockStride),
          repeatTimes(repeatTimes),
          src0RepeatStride(src0RepeatStride),
          src1RepeatStride(src1RepeatStride) {}

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

struct BrcbRepeatParams {
    __aicore__ BrcbRepeatParams() {}
    __aicore__ BrcbRepeatParams(uint16_t dstBlkStride, uint16_t dstRepStride)
        : dstBlkStride(dstBlkStride), dstRepStride(dstRepStride) {}

    uint16_t dstBlkStride = 1;
    uint16_t dstRepStride = 8;
};

}  // namespace AscendC

namespace nps::sim {

// Where `b` or `pattern` is null, `word` stands in for it.
__aicore__ void compare(AscendC::CMPMODE, const Local& bits, const Local& a, const Local* b,
                        uint64_t word, int64_t count);
__aicore__ void choose(AscendC::SELMODE, const Local& to, const Local& bits, const Local& a,
                       const Local* b, uint64_t word, int64_t count);
__aicore__ uint64_t compress(const Local& to, const Local& from, const Local* pattern,
                             uint64_t word, bool counted, int64_t count,
                             const AscendC::GatherMaskParams&);

__aicore__ void gather(const Local& to, const Local& from, const Local& offsets, int64_t base,
                       int64_t count);
__aicore__ void scatter();
__aicore__ void broadcast(const Local& to, const Local& from, int64_t repeats,
                          const AscendC::BrcbRepeatParams&);

}  // namespace nps::sim

namespace AscendC {

template <class T>
__aicore__ inline void Compare(const LocalTensor<uint8_t>& dst, const LocalTensor<T>& src0,
                               const LocalTensor<T>& src1, CMPMODE cmpMode, uint32_t count) {
    nps::sim::compare(cmpMode, dst.model(), src0.model(), &src1.model(), 0, count);
}

template <class T>
__aicore__ inline void CompareScalar(const LocalTensor<uint8_t>& dst, const LocalTensor<T>& src0,
                                     T src1Scalar, CMPMODE cmpMode, uint32_t count) {
    nps::sim::compare(cmpMode, dst.model(), src0.model(), nullptr, nps::sim::to_word(src1Scalar),
                      count);
}

template <class T, class U>
__aicore__ inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask,
                              const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                              SELMODE selMode, uint32_t count) {
    nps::sim::choose(selMode, dst.model(), selMask.model(), src0.model(), &src1.model(), 0, count);
}

template <class T, class U>
__aicore__ inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask,
                              const LocalTensor<T>& src0, T src1, SELMODE selMode, uint32_t count) {
    nps::sim::choose(selMode, dst.model(), selMask.model(), src0.model(), nullptr,
                     nps::sim::to_word(src1), count);
}

template <class T, class U>
__aicore__ inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                  const LocalTensor<U>& src1Pattern, bool reduceMode, uint32_t mask,
                                  const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt) {
    rsvdCnt = nps::sim::compress(dst.model(), src0.model(), &src1Pattern.model(), 0, reduceMode,
                                 mask, gatherMaskParams);
}

template <class T>
__aicore__ inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                  uint8_t src1Pattern, bool reduceMode, uint32_t mask,
                                  const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt) {
    rsvdCnt = nps::sim::compress(dst.model(), src0.model(), nullptr, src1Pattern, reduceMode, mask,
                                 gatherMaskParams);
}

template <class T>
__aicore__ inline void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                              const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseAddr,
                              uint32_t count) {
    nps::sim::gather(dst.model(), src.model(), srcOffset.model(), srcBaseAddr, count);
}

// The vendor declares this for arch 2201 too, although that has no such instruction.
template <class T>
__aicore__ inline void Scatter(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
                               const LocalTensor<uint32_t>& /*dstOffset*/, uint32_t /*dstBaseAddr*/,
                               uint32_t /*count*/) {
    nps::sim::scatter();
}

template <class T>
__aicore__ inline void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                            int64_t repeatTime, const BrcbRepeatParams& repeatParams) {
    nps::sim::broadcast(dst.model(), src.model(), repeatTime, repeatParams);
}

}  // namespace AscendC
