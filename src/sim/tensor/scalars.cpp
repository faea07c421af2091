#include "src/sim/tensor/scalars.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "src/sim/failure.h"
#include "src/sim/tensor/pipes.h"

namespace nps::sim {
namespace {

// Elements in global memory need not be aligned.
template <class Element, class Value, class Convert>
void decode_as(const void* elements, Value* values, int64_t count, Convert convert) {
    for (int64_t i = 0; i < count; ++i) {
        Element element;
        std::memcpy(&element, static_cast<const char*>(elements) + i * sizeof element,
                    sizeof element);
        values[i] = convert(element);
    }
}

template <class Value, class Convert>
void encode_as(const Value* values, void* elements, int64_t count, Convert convert) {
    for (int64_t i = 0; i < count; ++i) {
        const auto element = convert(values[i]);
        std::memcpy(static_cast<char*>(elements) + i * sizeof element, &element, sizeof element);
    }
}

template <class Float16>
void decode_by_table(const void* elements, float* values, int64_t count) {
    static const std::vector<float>& table = *[] {
        auto* all = new std::vector<float>(1 << 16);
        for (int bits = 0; bits < 1 << 16; ++bits) (*all)[bits] = widen(from_word<Float16>(bits));
        return all;
    }();
    decode_as<uint16_t>(elements, values, count, [](uint16_t bits) { return table[bits]; });
}

template <class Body>
void with_integer(Scalar type, Body body) {
    if (type == Scalar::i8) return body(int8_t());
    if (type == Scalar::u8) return body(uint8_t());
    if (type == Scalar::i16) return body(int16_t());
    if (type == Scalar::u16) return body(uint16_t());
    if (type == Scalar::i32) return body(int32_t());
    if (type == Scalar::u32) return body(uint32_t());
    body(int64_t());
}

}  // namespace

const char* name_of(Scalar type) {
    constexpr const char* names[] = {"int8",  "uint8",  "int16", "uint16",   "int32", "uint32",
                                     "int64", "uint64", "half",  "bfloat16", "float"};
    return names[static_cast<int>(type)];
}

void require_type(Scalar type, std::initializer_list<Scalar> supported) {
    if (std::find(supported.begin(), supported.end(), type) == supported.end()) {
        fail("%s does not take %s here", instruction.name, name_of(type));
    }
}

void decode(Scalar type, const void* elements, float* values, int64_t count) {
    if (type == Scalar::f16) return decode_by_table<half>(elements, values, count);
    if (type == Scalar::bf16) return decode_by_table<bfloat16_t>(elements, values, count);
    std::memcpy(values, elements, count * sizeof(float));
}

void decode(Scalar type, const void* elements, int64_t* values, int64_t count) {
    with_integer(type, [&](auto zero) {
        decode_as<decltype(zero)>(elements, values, count, [](auto element) { return element; });
    });
}

void encode(Scalar type, const float* values, void* elements, int64_t count) {
    if (type == Scalar::f16) return encode_as(values, elements, count, round_to_half);
    if (type == Scalar::bf16) return encode_as(values, elements, count, round_to_bfloat16);
    std::memcpy(elements, values, count * sizeof(float));
}

void encode(Scalar type, const int64_t* values, void* elements, int64_t count) {
    with_integer(type, [&](auto zero) {
        using Element = decltype(zero);
        encode_as(values, elements, count,
                  [](int64_t value) { return static_cast<Element>(value); });
    });
}

}  // namespace nps::sim
