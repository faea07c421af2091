// Stands for the vendor's kernel_tensor.h, and for its scalar interfaces.
#pragma once

#include "src/sim/tensor/operands.h"

namespace nps::sim {

__aicore__ Local static_tensor(AscendC::TPosition position, Scalar type, int64_t begin,
                               int64_t count);
__aicore__ uint64_t get_value(const Local& tensor, int64_t index);
__aicore__ void set_value(const Local& tensor, int64_t index, uint64_t word);

__aicore__ uint64_t load_cached(__gm__ const void* address, uint32_t bytes);
__aicore__ uint64_t load_uncached(__gm__ const void* address, uint32_t bytes);
__aicore__ void store_uncached(__gm__ void* address, uint32_t bytes, uint64_t word);

}  // namespace nps::sim

namespace AscendC {

template <class T>
class LocalTensor {
  public:
    __aicore__ LocalTensor() : LocalTensor(nps::sim::Local{}) {}
    __aicore__ LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)
        : model_(nps::sim::static_tensor(pos, type_, addr, tileSize)) {}

    __aicore__ LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        rest.model_.begin += offset * sizeof(T);
        return rest;
    }

    template <class U>
    __aicore__ LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(model_);
    }

    __aicore__ T GetValue(uint32_t index) const {
        return nps::sim::from_word<T>(nps::sim::get_value(model_, index));
    }

    __aicore__ void SetValue(uint32_t index, T value) const {
        nps::sim::set_value(model_, index, nps::sim::to_word(value));
    }

    // These two are the model's own, not Ascend C's.
    __aicore__ explicit LocalTensor(nps::sim::Local model) : model_(model) { model_.type = type_; }
    __aicore__ const nps::sim::Local& model() const { return model_; }

  private:
    static constexpr nps::sim::Scalar type_ = nps::sim::ScalarOf<T>::value;
    nps::sim::Local model_;
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <class T>
class GlobalTensor {
  public:
    __aicore__ GlobalTensor() : address_(nullptr) {}

    __aicore__ void SetGlobalBuffer(__gm__ T* buffer) {
        address_ = buffer;
        past_l2_ = false;
    }

    __aicore__ void SetL2CacheHint(CacheMode mode) {
        past_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
    }

    __aicore__ GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.address_ += offset;
        return rest;
    }

    __aicore__ T GetValue(uint64_t offset) const {
        return nps::sim::from_word<T>(nps::sim::load_cached(address_ + offset, sizeof(T)));
    }

    // The model's own, not Ascend C's.
    __aicore__ nps::sim::Global model() const {
        return {reinterpret_cast<__gm__ uint8_t*>(address_), nps::sim::ScalarOf<T>::value,
                past_l2_};
    }

  private:
    __gm__ T* address_;
    bool past_l2_ = false;
};

template <class T>
inline constexpr bool bypasses_cache =
    std::is_same_v<T, int8_t> || std::is_same_v<T, uint8_t> || std::is_same_v<T, int16_t> ||
    std::is_same_v<T, uint16_t> || std::is_same_v<T, int32_t> || std::is_same_v<T, uint32_t> ||
    std::is_same_v<T, int64_t> || std::is_same_v<T, uint64_t>;

template <class T>
__aicore__ inline T ReadGmByPassDCache(__gm__ T* addr) {
    static_assert(bypasses_cache<T>, "ReadGmByPassDCache takes integers only");
    return static_cast<T>(nps::sim::load_uncached(addr, sizeof(T)));
}

template <class T>
__aicore__ inline void WriteGmByPassDCache(__gm__ T* addr, T value) {
    static_assert(bypasses_cache<T>, "WriteGmByPassDCache takes integers only");
    nps::sim::store_uncached(addr, sizeof(T), static_cast<uint64_t>(value));
}

}  // namespace AscendC
