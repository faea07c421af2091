// Stands for the vendor's kernel_operator_proposal_intf.h, with float keys. A record is 8 bytes:
// the key, then a uint32 payload.
#pragma once

#include "src/sim/tensor/api/tensors.h"

namespace AscendC {

struct MrgSort4Info {
    __aicore__ MrgSort4Info() {}
    __aicore__ MrgSort4Info(const uint16_t lengths[4], bool suspends, uint16_t valid,
                            uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;  // 8 bits on the chip; wider here, so that an excess is reported
};

template <class T>
struct MrgSortSrcList {
    __aicore__ MrgSortSrcList() {}
    __aicore__ MrgSortSrcList(const LocalTensor<T>& src1, const LocalTensor<T>& src2,
                              const LocalTensor<T>& src3, const LocalTensor<T>& src4)
        : src1(src1), src2(src2), src3(src3), src4(src4) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

}  // namespace AscendC

namespace nps::sim {

__aicore__ void sort_groups(const Local& records, const Local& keys, const Local& payloads,
                            int64_t groups);
__aicore__ void merge_runs(const Local& to, const Local (&runs)[4], const AscendC::MrgSort4Info&);
__aicore__ void split_records(const Local& keys, const Local& payloads, const Local& records,
                              int64_t groups);

}  // namespace nps::sim

namespace AscendC {

template <class T>
__aicore__ inline void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                              const LocalTensor<uint32_t>& src1, int32_t repeatTime) {
    nps::sim::sort_groups(dst.model(), src0.model(), src1.model(), repeatTime);
}

template <class T>
__aicore__ inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src,
                               const MrgSort4Info& params) {
    const nps::sim::Local runs[] = {src.src1.model(), src.src2.model(), src.src3.model(),
                                    src.src4.model()};
    nps::sim::merge_runs(dst.model(), runs, params);
}

template <class T>
__aicore__ inline void Extract(const LocalTensor<T>& dstValue,
                               const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
                               int32_t repeatTime) {
    nps::sim::split_records(dstValue.model(), dstIndex.model(), sorted.model(), repeatTime);
}

}  // namespace AscendC
