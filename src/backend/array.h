#pragma once

#include <cstdint>
#include <memory>

#include "kernels/common/dtype.h"

namespace nps {

// A flat, contiguous, aligned array in a device's memory. Copies share the elements.
struct Array {
    void* data = nullptr;
    int64_t size = 0;
    DType dtype = DType::uint8;
    std::shared_ptr<void> owner;  // empty when the caller keeps the memory alive

    int64_t bytes() const { return size * width_of(dtype); }

    template <class T>
    const T* in() const {
        return static_cast<const T*>(data);
    }

    template <class T>
    T* out() {
        return static_cast<T*>(data);
    }

    Array slice(int64_t begin, int64_t end) const {
        return {static_cast<char*>(data) + begin * width_of(dtype), end - begin, dtype, owner};
    }
};

// A NumPy array on its way to or from a device.
struct HostArray : Array {};

}  // namespace nps
