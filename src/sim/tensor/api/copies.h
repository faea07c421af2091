// Stands for the vendor's kernel_operator_data_copy_intf.h. Fields have their widths on arch 2201,
// which are the narrower ones.
#pragma once

#include "src/sim/tensor/api/tensors.h"

namespace AscendC {

struct DataCopyParams {
    __aicore__ DataCopyParams() {}
    __aicore__ DataCopyParams(uint16_t blockCount, uint16_t blockLen, uint16_t srcGap,
                              uint16_t dstGap)
        : blockCount(blockCount), blockLen(blockLen), srcGap(srcGap), dstGap(dstGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    uint16_t srcGap = 0;
    uint16_t dstGap = 0;
};

struct DataCopyExtParams {
    __aicore__ DataCopyExtParams() {}
    __aicore__ DataCopyExtParams(uint16_t blockCount, uint32_t blockLen, uint32_t srcStride,
                                 uint32_t dstStride, uint32_t rsv)
        : blockCount(blockCount),
          blockLen(blockLen),
          srcStride(srcStride),
          dstStride(dstStride),
          rsv(rsv) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    __aicore__ DataCopyPadExtParams() {}
    __aicore__ DataCopyPadExtParams(bool isPad, uint8_t leftPadding, uint8_t rightPadding,
                                    T paddingValue)
        : isPad(isPad),
          leftPadding(leftPadding),
          rightPadding(rightPadding),
          paddingValue(paddingValue) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = {};
};

struct Nd2NzParams {
    __aicore__ Nd2NzParams() {}
    __aicore__ Nd2NzParams(uint16_t ndNum, uint16_t nValue, uint16_t dValue,
                           uint16_t srcNdMatrixStride, uint16_t srcDValue, uint16_t dstNzC0Stride,
                           uint16_t dstNzNStride, uint16_t dstNzMatrixStride)
        : ndNum(ndNum),
          nValue(nValue),
          dValue(dValue),
          srcNdMatrixStride(srcNdMatrixStride),
          srcDValue(srcDValue),
          dstNzC0Stride(dstNzC0Stride),
          dstNzNStride(dstNzNStride),
          dstNzMatrixStride(dstNzMatrixStride) {}

    uint16_t ndNum = 0;
    uint16_t nValue = 0;
    uint16_t dValue = 0;
    uint16_t srcNdMatrixStride = 0;
    uint16_t srcDValue = 0;
    uint16_t dstNzC0Stride = 0;
    uint16_t dstNzNStride = 0;
    uint16_t dstNzMatrixStride = 0;
};

}  // namespace AscendC

namespace nps::sim {

// The one run of whole 32-byte blocks that `bytes` must be.
__aicore__ AscendC::DataCopyParams whole_blocks(uint64_t bytes);

__aicore__ void copy_blocks(const Local& to, const Global& from, const AscendC::DataCopyParams&);
__aicore__ void copy_blocks(const Global& to, const Local& from, const AscendC::DataCopyParams&);
__aicore__ void copy_blocks(const Local& to, const Local& from, const AscendC::DataCopyParams&);
__aicore__ void copy_to_fractals(const Local& to, const Global& from, const AscendC::Nd2NzParams&);
__aicore__ void copy_padded(const Local& to, const Global& from, const AscendC::DataCopyExtParams&,
                            const AscendC::DataCopyPadExtParams<uint64_t>& padding);
__aicore__ void copy_exact(const Global& to, const Local& from, const AscendC::DataCopyExtParams&);

}  // namespace nps::sim

namespace AscendC {

#define NPS_DATA_COPY(To, From)                                                             \
    template <class T>                                                                      \
    __aicore__ inline void DataCopy(const To<T>& dst, const From<T>& src,                   \
                                    const DataCopyParams& repeatParams) {                   \
        nps::sim::copy_blocks(dst.model(), src.model(), repeatParams);                      \
    }                                                                                       \
    template <class T>                                                                      \
    __aicore__ inline void DataCopy(const To<T>& dst, const From<T>& src, uint32_t count) { \
        DataCopy(dst, src, nps::sim::whole_blocks(count * sizeof(T)));                      \
    }

NPS_DATA_COPY(LocalTensor, GlobalTensor)
NPS_DATA_COPY(GlobalTensor, LocalTensor)
NPS_DATA_COPY(LocalTensor, LocalTensor)
#undef NPS_DATA_COPY

template <class T>
__aicore__ inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                                const Nd2NzParams& intriParams) {
    nps::sim::copy_to_fractals(dst.model(), src.model(), intriParams);
}

template <class T>
__aicore__ inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                                   const DataCopyExtParams& dataCopyParams,
                                   const DataCopyPadExtParams<T>& padParams) {
    nps::sim::copy_padded(dst.model(), src.model(), dataCopyParams,
                          {padParams.isPad, padParams.leftPadding, padParams.rightPadding,
                           nps::sim::to_word(padParams.paddingValue)});
}

template <class T>
__aicore__ inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                                   const DataCopyExtParams& dataCopyParams) {
    nps::sim::copy_exact(dst.model(), src.model(), dataCopyParams);
}

}  // namespace AscendC
