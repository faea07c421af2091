// NPS_PRIMITIVE(f) offers `Result f(Device&, Parameters...)` to Python under the name "f".
//
// A parameter is `const Array&`, `Array&` (written in place), `const HostArray&`, `HostArray&`,
// int64_t, bool, DType, `const std::string&`, `const std::vector<int64_t>&`, `const Handle&` or
// `std::optional<Array>`. A result is void, one of those by value, or a std::tuple of them.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "src/backend/backend.h"
#include "src/backend/device.h"

namespace nps {
namespace registry {

bool add(const Primitive& primitive);

// Runs `body` as the current call, and turns its exception into the call's error.
bool guard(Call& call, size_t arity, void (*body)(Call&));

Value& expect(Value& value, Value::Kind kind);
Array& expect_array(Value& value, bool on_host, bool written);

template <class P>
constexpr bool is_written = std::is_same_v<P, Array&> || std::is_same_v<P, HostArray&>;

// Holds one argument in the form that a parameter of type P binds to.
template <class P>
struct Argument {
    using Plain = std::decay_t<P>;

    explicit Argument(Value& from) {
        if constexpr (std::is_same_v<Plain, Array>) {
            value = expect_array(from, Device::is_host, is_written<P>);
        } else if constexpr (std::is_same_v<Plain, HostArray>) {
            value = HostArray{expect_array(from, true, is_written<P>)};
        } else if constexpr (std::is_same_v<Plain, std::optional<Array>>) {
            if (from.kind != Value::Kind::none) value = expect_array(from, Device::is_host, false);
        } else if constexpr (std::is_same_v<Plain, Handle>) {
            value = expect(from, Value::Kind::handle).array.owner;
        } else if constexpr (std::is_same_v<Plain, DType>) {
            value = expect(from, Value::Kind::dtype).array.dtype;
        } else if constexpr (std::is_same_v<Plain, std::string>) {
            value = std::move(expect(from, Value::Kind::text).text);
        } else if constexpr (std::is_same_v<Plain, std::vector<int64_t>>) {
            value = std::move(expect(from, Value::Kind::integers).integers);
        } else {
            static_assert(std::is_same_v<Plain, int64_t> || std::is_same_v<Plain, bool>);
            value = expect(from, Value::Kind::integer).integer;
        }
    }

    Plain value{};
};

void give(Call& call, Array array);
void give(Call& call, Handle handle);
void give(Call& call, int64_t integer);
void give(Call& call, std::string text);
void give(Call& call, std::vector<int64_t> integers);

template <class... Parts>
void give(Call& call, std::tuple<Parts...> parts) {
    call.results.reserve(sizeof...(Parts));
    std::apply([&](auto&... part) { (give(call, std::move(part)), ...); }, parts);
}

template <auto Function, class Signature = decltype(Function)>
struct Adapter;

template <auto Function, class Result, class... Parameters>
struct Adapter<Function, Result (*)(Device&, Parameters...)> {
    template <size_t... K>
    static void apply(Call& call, std::index_sequence<K...>) {
        [[maybe_unused]] std::tuple<Argument<Parameters>...> held{
            Argument<Parameters>(call.arguments[K])...};
        const Device::Scope scope(call, written());
        Device& device = scope.device();
        if constexpr (std::is_void_v<Result>) {
            Function(device, std::get<K>(held).value...);
        } else {
            give(call, Function(device, std::get<K>(held).value...));
        }
    }

    static void body(Call& call) { apply(call, std::index_sequence_for<Parameters...>()); }

    static bool run(Call& call) { return guard(call, sizeof...(Parameters), body); }

    static uint64_t written() {
        uint64_t mask = 0;
        [[maybe_unused]] int k = 0;
        ((mask |= uint64_t{is_written<Parameters>} << k++), ...);
        return mask;
    }
};

template <auto Function>
bool add(const char* name) {
    return add({name, Adapter<Function>::written(), Adapter<Function>::run});
}

}  // namespace registry
}  // namespace nps

#define NPS_PRIMITIVE(function) \
    static const bool function##_is_registered = ::nps::registry::add<&function>(#function)
