#include "src/sim/tensor/lanes.h"

#include <cstring>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/pipes.h"

namespace nps::sim {

void require_movable(Scalar type) {
    require_type(type, {Scalar::i16, Scalar::u16, Scalar::f16, Scalar::bf16, Scalar::i32,
                        Scalar::u32, Scalar::f32});
}

void check_extent(const Extent& extent, int64_t lanes) {
    if (extent.strided) {
        require_range("mask", extent.elements, 1, lanes);
        require_range("repeatTime", extent.repeats, 0, kMostRepeats);
    } else {
        require_range("count", extent.elements, 0, INT32_MAX);
    }
}

Operand::Operand(const char* role, const Lanes& layout, const Extent& extent, int64_t lanes)
    : tensor_(layout.tensor),
      width_(width_of(tensor_.type)),
      block_step_(layout.block_stride * kBlockBytes),
      repeat_step_(extent.strided ? layout.repeat_stride * kBlockBytes : lanes * width_) {
    require_operand(role, tensor_, Buffer::ub);
    require_range("a stride", layout.block_stride, 0, UINT16_MAX);
    require_range("a stride", layout.repeat_stride, 0, UINT16_MAX);
}

// Calls visit(offset in the tensor, offset in the repeat, bytes) for each contiguous piece.
template <class Visit>
void Operand::for_each_run(Repeat repeat, Visit visit) const {
    const int64_t first = repeat.index * repeat_step_;
    const int64_t bytes = repeat.active * width_;
    if (block_step_ == kBlockBytes) return visit(first, 0, bytes);
    for (int64_t block = 0; block < blocks_in(bytes); ++block) {
        const int64_t done = block * kBlockBytes;
        visit(first + block * block_step_, done, std::min(kBlockBytes, bytes - done));
    }
}

void Operand::load_bytes(Repeat repeat, void* elements) const {
    for_each_run(repeat, [&](int64_t offset, int64_t done, int64_t bytes) {
        const char* const run = (accumulates_ ? reread : read)(tensor_, offset, bytes);
        std::memcpy(static_cast<char*>(elements) + done, run, bytes);
    });
}

void Operand::store_bytes(Repeat repeat, const void* elements) const {
    if (block_step_ == 0) require_range("dstBlkStride", 0, 1, UINT16_MAX);
    for_each_run(repeat, [&](int64_t offset, int64_t done, int64_t bytes) {
        std::memcpy(write(tensor_, offset, bytes), static_cast<const char*>(elements) + done,
                    bytes);
    });
}

void Operand::require_same_or_apart(Repeat repeat, const Operand& source) const {
    const auto begin = [&](const Operand& of) {
        return of.tensor_.begin + repeat.index * of.repeat_step_;
    };
    const auto end = [&](const Operand& of) {
        return begin(of) + (blocks_in(repeat.active * of.width_) - 1) * of.block_step_ +
               kBlockBytes;
    };
    const bool same = begin(*this) == begin(source) && width_ == source.width_ &&
                      block_step_ == source.block_step_;
    if (!same && begin(*this) < end(source) && begin(source) < end(*this)) {
        fail("%s has operands that overlap in part", instruction.name);
    }
}

}  // namespace nps::sim
