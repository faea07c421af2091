// Checks the operands of dense primitives and puts them in the form that their kernels take.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/common/dense/operation.h"
#include "src/backend/dispatch.h"
#include "src/backend/registry.h"

namespace nps::dense {

using Integers = std::vector<int64_t>;

struct Grid {
    explicit Grid(const Integers& shape) {
        require(shape.size() == 3 && shape[0] >= 0 && shape[1] >= 0 && shape[2] >= 0,
                "a dense primitive takes three sizes, none negative");
        sizes = {shape[0], shape[1], shape[2]};
    }

    int64_t rows() const { return sizes[1]; }
    int64_t columns() const { return sizes[2]; }
    int64_t items() const { return checked_product(checked_product(sizes[0], sizes[1]), sizes[2]); }

    std::array<int64_t, 3> sizes;
};

// One element of `memory` for each place of a grid. `walk` is the first one's position, then a
// stride for each axis.
class Strided {
  public:
    Strided(const Array& memory, const Integers& walk, const Grid& grid) : first_(memory) {
        require(walk.size() == 4, "a strided operand takes an offset and three strides");
        strides_ = {walk[1], walk[2], walk[3]};
        if (grid.items() == 0) return;
        int64_t lowest = walk[0];
        int64_t highest = walk[0];
        for (size_t axis = 0; axis < 3; ++axis) {
            const int64_t reach = checked_product(grid.sizes[axis] - 1, strides_[axis]);
            int64_t& bound = reach < 0 ? lowest : highest;
            require(!__builtin_add_overflow(bound, reach, &bound), outside);
        }
        require(lowest >= 0 && highest < memory.size, outside);
        first_ = memory.slice(walk[0], memory.size);
    }

    template <class T>
    const T* in() const {
        return first_.in<T>();
    }

    template <class T>
    T* out() {
        return first_.out<T>();
    }

    // For an operand whose first `size` elements are adjacent.
    Array line(int64_t size) const { return first_.slice(0, size); }

    int64_t operator[](size_t axis) const { return strides_[axis]; }

  private:
    static constexpr const char* outside = "a strided operand must lie within its memory";

    Array first_;
    std::array<int64_t, 3> strides_;
};

inline void require_same_dtype(const Array& a, const Array& b) {
    if (a.dtype != b.dtype) throw Error(ErrorKind::type, "the operands must have one dtype");
}

inline void require_dtype(const Array& array, DType dtype) {
    if (array.dtype != dtype) throw Error(ErrorKind::type, "a primitive got a wrong dtype");
}

inline Operation operation_named(const std::string& ufunc) {
#define NPS_MATCH(name) \
    if (ufunc == #name) return Operation::name;
    NPS_BINARY_OPERATIONS(NPS_MATCH)
    NPS_UNARY_OPERATIONS(NPS_MATCH)
#undef NPS_MATCH
    throw Error(ErrorKind::value, "no dense kernel computes " + ufunc);
}

// Ascend cannot compute with complex long double, but it can hold and move it.
template <class Body>
void with_any_word(DType dtype, Body&& body) {
    if (width_of(dtype) == sizeof(Word256)) return body(Type<Word256>());
    with_word(dtype, body);
}

}  // namespace nps::dense
