#include "src/sim/tensor/lanes.h"

#include <cstring>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/timing/clocks.h"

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

int64_t Operand::first_block(int64_t repeat) const {
    return (tensor_.begin + repeat * repeat_step_) / kBlockBytes;
}

// In one beat each bank group gives one block and takes one. A result that shares a bank with a
// source is free of cost only if the two move in step. The first repeats stand for all.
void time_repeats(const Extent& extent, int64_t lanes, const Operand* target,
                  std::initializer_list<const Operand*> sources, const Range& least) {
    using timing::costs, timing::kBankGroups;
    constexpr int64_t kSampled = 2, kBankSetBlocks = (64 << 10) / kBlockBytes;
    const int64_t repeats = extent.strided ? extent.repeats : (extent.elements + lanes - 1) / lanes;
    if (!timing::active || repeats <= 0) return;
    const int64_t sampled = std::min(repeats, kSampled);
    const int64_t active = std::min(lanes, extent.elements);
    Range cycles;
    for (int64_t repeat = 0; repeat < sampled; ++repeat) {
        uint8_t reads[kBankGroups] = {}, writes[kBankGroups] = {}, beats = 0;
        const auto groups_of = [&](const Operand& operand, uint8_t* uses) {
            const int64_t step = operand.block_step_ / kBlockBytes;
            const int64_t blocks = step == 0 ? 1 : blocks_in(active * operand.width_);
            uint32_t groups = 0;
            for (int64_t i = 0; i < blocks; ++i) {
                const uint64_t group =
                    uint64_t(operand.first_block(repeat) + i * step) % kBankGroups;
                beats = std::max(beats, ++uses[group]);
                groups |= 1u << group;
            }
            return groups;
        };
        const uint32_t written = target ? groups_of(*target, writes) : 0;
        bool shares_a_bank = false;
        for (const Operand* source : sources) {
            if (source == nullptr) continue;
            const uint32_t read = groups_of(*source, reads);
            shares_a_bank |= (read & written) != 0 && read != written &&
                             source->first_block(repeat) / kBankSetBlocks ==
                                 target->first_block(repeat) / kBankSetBlocks;
        }
        cycles += later(least, costs.repeat * beats + costs.shared_bank * shares_a_bank);
    }
    timing::occupy(cycles * (1.0 * repeats / sampled));
}

}  // namespace nps::sim
