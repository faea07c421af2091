// Stands for the vendor's kernel_operator_mm_intf.h and kernel_operator_fixpipe_intf.h.
#pragma once

#include "src/sim/tensor/api/tensors.h"

enum QuantMode_t { NoQuant, F322F16, F322BF16 };

namespace AscendC {

struct LoadData2DParams {
    __aicore__ LoadData2DParams() {}
    __aicore__ LoadData2DParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride,
                                uint8_t sid, uint16_t dstGap, bool ifTranspose, uint8_t addrMode)
        : startIndex(startIndex),
          repeatTimes(repeatTimes),
          srcStride(srcStride),
          sid(sid),
          dstGap(dstGap),
          ifTranspose(ifTranspose),
          addrMode(addrMode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};

struct LoadData2DParamsV2 {
    __aicore__ LoadData2DParamsV2() {}
    __aicore__ LoadData2DParamsV2(uint32_t mStartPosition, uint32_t kStartPosition, uint16_t mStep,
                                  uint16_t kStep, int32_t srcStride, uint16_t dstStride,
                                  bool ifTranspose, uint8_t sid)
        : mStartPosition(mStartPosition),
          kStartPosition(kStartPosition),
          mStep(mStep),
          kStep(kStep),
          srcStride(srcStride),
          dstStride(dstStride),
          ifTranspose(ifTranspose),
          sid(sid) {}

    uint32_t mStartPosition = 0;
    uint32_t kStartPosition = 0;
    uint16_t mStep = 0;
    uint16_t kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct MmadParams {
    __aicore__ MmadParams() {}
    __aicore__ MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool cmatrixSource,
                          bool cmatrixInitVal)
        : m(m),
          n(n),
          k(k),
          unitFlag(unitFlag),
          cmatrixSource(cmatrixSource),
          cmatrixInitVal(cmatrixInitVal) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
};

struct FixpipeParamsV220 {
    __aicore__ FixpipeParamsV220() {}
    __aicore__ FixpipeParamsV220(uint16_t nSize, uint16_t mSize, uint16_t srcStride,
                                 uint32_t dstStride, bool reluEn, QuantMode_t quantPre,
                                 int64_t deqScalar, uint16_t ndNum, uint16_t srcNdStride,
                                 uint16_t dstNdStride, uint8_t unitFlag)
        : nSize(nSize),
          mSize(mSize),
          srcStride(srcStride),
          dstStride(dstStride),
          reluEn(reluEn),
          quantPre(quantPre),
          deqScalar(deqScalar),
          ndNum(ndNum),
          srcNdStride(srcNdStride),
          dstNdStride(dstNdStride),
          unitFlag(unitFlag) {}

    uint16_t nSize = 0;
    uint16_t mSize = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    int64_t deqScalar = 0;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint8_t unitFlag = 0;
};

}  // namespace AscendC

namespace nps::sim {

__aicore__ void load_fractals(const Local& to, const Local& from, const AscendC::LoadData2DParams&);
__aicore__ void load_fractals(const Local& to, const Local& from,
                              const AscendC::LoadData2DParamsV2&);
__aicore__ void multiply_fractals(const Local& c, const Local& a, const Local& b,
                                  const AscendC::MmadParams&);
__aicore__ void store_product(const Global& to, const Local& c, const AscendC::FixpipeParamsV220&);

}  // namespace nps::sim

namespace AscendC {

template <class T>
__aicore__ inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const LoadData2DParams& loadDataParams) {
    nps::sim::load_fractals(dst.model(), src.model(), loadDataParams);
}

template <class T>
__aicore__ inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const LoadData2DParamsV2& loadDataParams) {
    nps::sim::load_fractals(dst.model(), src.model(), loadDataParams);
}

template <class T, class U>
__aicore__ inline void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm,
                            const LocalTensor<U>& filter, const MmadParams& mmadParams) {
    nps::sim::multiply_fractals(dst.model(), fm.model(), filter.model(), mmadParams);
}

template <class T, class U>
__aicore__ inline void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src,
                               const FixpipeParamsV220& intriParams) {
    nps::sim::store_product(dst.model(), src.model(), intriParams);
}

}  // namespace AscendC
