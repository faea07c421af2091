#include "src/sim/tensor/api/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "src/sim/failure.h"
#include "src/sim/tensor/api/tpipe.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/lanes.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

using AscendC::HardEvent;
using timing::costs;

constexpr const char* kOperationNames[] = {
    "Add",  "Sub",  "Mul",  "Div",       "Max",        "Min", "And",  "Or", "Adds",
    "Muls", "Maxs", "Mins", "ShiftLeft", "ShiftRight", "Abs", "Sqrt", "Not"};

void issue_operation(Operation operation, Scalar type) {
    issue(kOperationNames[static_cast<int>(operation)], PIPE_V);
    switch (operation) {
        case Operation::Div:
        case Operation::Abs:
        case Operation::Sqrt:
            return require_type(type, {Scalar::f16, Scalar::f32});
        case Operation::And:
        case Operation::Or:
        case Operation::Not:
            return require_type(type, {Scalar::i16, Scalar::u16});
        case Operation::ShiftLeft:
        case Operation::ShiftRight:
            return require_type(type, {Scalar::i16, Scalar::u16, Scalar::i32, Scalar::u32});
        default:
            return require_type(type, {Scalar::i16, Scalar::i32, Scalar::f16, Scalar::f32});
    }
}

template <class Value>
Value greater_of(Value a, Value b) {
    return a != a || a > b ? a : b;
}

template <class Value>
Value lesser_of(Value a, Value b) {
    return a != a || a < b ? a : b;
}

// a[i] = operation(a[i], b[i]); an operation with a scalar has it in every b[i].
template <class Value>
void compute(Operation operation, Scalar type, Value* a, const Value* b, int64_t count) {
    const auto each = [&](auto function) { std::transform(a, a + count, b, a, function); };
    const auto is = [&](Operation one, Operation other) {
        return operation == one || operation == other;
    };
    if (is(Operation::Add, Operation::Adds)) return each(std::plus());
    if (is(Operation::Mul, Operation::Muls)) return each(std::multiplies());
    if (is(Operation::Max, Operation::Maxs)) return each(greater_of<Value>);
    if (is(Operation::Min, Operation::Mins)) return each(lesser_of<Value>);
    if (operation == Operation::Sub) return each(std::minus());
    if constexpr (std::is_same_v<Value, float>) {
        if (operation == Operation::Div) return each(std::divides());
        if (operation == Operation::Abs) return each([](float x, float) { return std::fabs(x); });
        each([](float x, float) { return std::sqrt(x); });
    } else {
        if (operation == Operation::And) return each(std::bit_and());
        if (operation == Operation::Or) return each(std::bit_or());
        if (operation == Operation::Not) return each([](int64_t x, int64_t) { return ~x; });
        if (operation == Operation::ShiftLeft) {
            // A signed value keeps its sign, and loses the bits below that.
            const bool is_signed = type == Scalar::i16 || type == Scalar::i32;
            const uint64_t sign = is_signed ? ~uint64_t{0} << (8 * width_of(type) - 1) : 0;
            return each([=](uint64_t x, int n) { return (x & sign) | (x << n & ~sign); });
        }
        each([](int64_t x, int n) { return x >> n; });
    }
}

template <class Body>
void with_value_type(Scalar type, Body body) {
    is_float(type) ? body(float()) : body(int64_t());
}

// Neighbours are combined in pairs, level by level, rounding to `type` at each.
float sum_tree(Scalar type, float* values, int64_t count) {
    for (; count > 1; count = (count + 1) / 2) {
        for (int64_t i = 0; i < count / 2; ++i) values[i] = values[2 * i] + values[2 * i + 1];
        if (count % 2 != 0) values[count / 2] = values[count - 1];
        char rounded[kRepeatBytes];
        encode(type, values, rounded, count / 2);
        decode(type, rounded, values, count / 2);
    }
    return values[0];
}

// As the vendor's composite calls do inside, with an id from the TPipe.
void order_pipes(HardEvent event) {
    const AscendC::TEventID id = live_pipe->FetchEventID(event);
    set_flag(event, id);
    wait_flag(event, id);
}

}  // namespace

void combine(Operation operation, const Extent& extent, const Lanes& to, const Lanes& a,
             const Lanes& b) {
    const Scalar type = to.tensor.type;
    issue_operation(operation, type);
    const int64_t lanes = lanes_for(type);
    const Operand target("destination", to, extent, lanes), first("source", a, extent, lanes);
    Operand second("source", b, extent, lanes);
    const bool stays = extent.strided && (to.repeat_stride == 0 || b.repeat_stride == 0);
    if (stays && operation != Operation::Div && (is_float(type) || type == Scalar::i32)) {
        second.accumulate();
    }
    time_repeats(extent, lanes, &target, {&first, &second},
                 operation == Operation::Div ? costs.quotient * (lanes / 64) : costs.repeat);
    with_value_type(type, [&](auto zero) {
        decltype(zero) left[kMostLanes], right[kMostLanes];
        for_each_repeat(extent, lanes, [&](Repeat repeat) {
            target.require_same_or_apart(repeat, first);
            target.require_same_or_apart(repeat, second);
            first.load(repeat, left);
            second.load(repeat, right);
            compute(operation, type, left, right, repeat.active);
            target.store(repeat, left);
        });
    });
}

void transform(Operation operation, const Extent& extent, const Lanes& to, const Lanes& a,
               uint64_t word) {
    const Scalar type = to.tensor.type;
    issue_operation(operation, type);
    if (operation == Operation::ShiftLeft || operation == Operation::ShiftRight) {
        require_range("a shift", word, 0, 8 * width_of(type));
    }
    const int64_t lanes = lanes_for(type);
    const Operand target("destination", to, extent, lanes), source("source", a, extent, lanes);
    time_repeats(extent, lanes, &target, {&source},
                 operation == Operation::Sqrt ? costs.root * (lanes / 64) : costs.repeat);
    with_value_type(type, [&](auto scalar) {
        decltype(scalar) values[kMostLanes], scalars[kMostLanes];
        decode(type, &word, &scalar, 1);
        std::fill_n(scalars, lanes, scalar);
        for_each_repeat(extent, lanes, [&](Repeat repeat) {
            target.require_same_or_apart(repeat, source);
            source.load(repeat, values);
            compute(operation, type, values, scalars, repeat.active);
            target.store(repeat, values);
        });
    });
}

void duplicate(const Extent& extent, const Lanes& to, uint64_t word) {
    issue("Duplicate", PIPE_V);
    require_movable(to.tensor.type);
    const int64_t width = width_of(to.tensor.type);
    const int64_t lanes = lanes_for(to.tensor.type);
    char elements[kRepeatBytes];
    for (int64_t i = 0; i < lanes; ++i) store_word(elements + i * width, width, word);
    const Operand target("destination", to, extent, lanes);
    time_repeats(extent, lanes, &target, {});
    for_each_repeat(extent, lanes, [&](Repeat repeat) { target.store_bytes(repeat, elements); });
}

// The vendor writes the first 32 bytes with scalar stores, and the rest with the vector unit.
void count_up(const Local& to, uint64_t first, int64_t count) {
    constexpr const char* name = "CreateVecIndex";
    require_pipe(name);
    issue(name, PIPE_S);
    require_type(to.type, {Scalar::i16, Scalar::i32, Scalar::f16, Scalar::f32});
    require_operand("destination", to, Buffer::ub);
    const int64_t width = width_of(to.type);
    const int64_t by_scalar = std::min(count, kBlockBytes / width);
    const auto fill = [&](int64_t begin, int64_t end) {
        char* const elements = write(to, begin * width, (end - begin) * width);
        with_value_type(to.type, [&](auto start) {
            decode(to.type, &first, &start, 1);
            for (int64_t i = begin; i < end; ++i) {
                const decltype(start) value = start + i;
                encode(to.type, &value, elements + (i - begin) * width, 1);
            }
        });
    };
    fill(0, by_scalar);
    timing::occupy((costs.ub_store + costs.instruction) * by_scalar);
    order_pipes(HardEvent::S_V);
    issue(name, PIPE_V);
    fill(by_scalar, count);
    // The first repeat is built a block at a time, and each of the others from the one before.
    const int64_t steps = std::min(blocks_in(count * width), kRepeatBytes / kBlockBytes);
    timing::occupy(costs.pipe_latency * steps + costs.repeat * (count / lanes_for(to.type)));
}

void sum_repeats(const Extent& extent, const Local& to, int64_t to_stride, const Lanes& from) {
    issue("WholeReduceSum", PIPE_V);
    require_type(to.type, {Scalar::f16, Scalar::f32});
    const int64_t width = width_of(to.type);
    require_operand("destination", to, Buffer::ub, width);
    require_range("dstRepStride", to_stride, 0, UINT16_MAX);
    const Operand source("source", from, extent, lanes_for(to.type));
    time_repeats(extent, lanes_for(to.type), nullptr, {&source}, costs.reduction);
    for_each_repeat(extent, lanes_for(to.type), [&](Repeat repeat) {
        float values[kMostLanes];
        source.load(repeat, values);
        const float result = sum_tree(to.type, values, repeat.active);
        encode(to.type, &result, write(to, repeat.index * to_stride * width, width), 1);
    });
}

}  // namespace nps::sim
