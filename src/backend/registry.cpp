#include "src/backend/registry.h"

#include <new>

#include "src/backend/current_call.h"

namespace nps {

thread_local Call* current_call = nullptr;

namespace registry {
namespace {

std::vector<Primitive>& primitives() {
    static auto* all = new std::vector<Primitive>;
    return *all;
}

Value& add_result(Call& call, Value::Kind kind) {
    call.results.emplace_back().kind = kind;
    return call.results.back();
}

bool fail(Call& call, ErrorKind kind, const char* message) {
    call.results.clear();
    call.error = kind;
    call.message = message;
    return false;
}

bool attempt(Call& call, size_t arity, void (*body)(Call&)) {
    if (call.arguments.size() != arity) {
        return fail(call, ErrorKind::type, "a primitive got the wrong number of arguments");
    }
    try {
        body(call);
        return true;
    } catch (const Error& error) {
        return fail(call, error.kind, error.what());
    } catch (const std::bad_alloc&) {
        return fail(call, ErrorKind::memory, "out of host memory");
    } catch (const std::exception& error) {
        return fail(call, ErrorKind::runtime, error.what());
    }
}

}  // namespace

bool add(const Primitive& primitive) {
    primitives().push_back(primitive);
    return true;
}

bool guard(Call& call, size_t arity, void (*body)(Call&)) {
    // Calls nest when a signal handler, run from the interrupt check, uses the library.
    Call* const outer = std::exchange(current_call, &call);
    const bool succeeded = attempt(call, arity, body);
    current_call = outer;
    return succeeded;
}

Value& expect(Value& value, Value::Kind kind) {
    if (value.kind != kind) throw Error(ErrorKind::type, "a primitive got a wrong argument type");
    return value;
}

Array& expect_array(Value& value, bool on_host, bool written) {
    expect(value, on_host ? Value::Kind::host_array : Value::Kind::device_array);
    require(value.writable || !written, "cannot modify a read-only array in place");
    return value.array;
}

void give(Call& call, Array array) {
    const auto kind = Device::is_host ? Value::Kind::host_array : Value::Kind::device_array;
    add_result(call, kind).array = std::move(array);
}

void give(Call& call, Handle handle) {
    add_result(call, Value::Kind::handle).array.owner = std::move(handle);
}

void give(Call& call, int64_t integer) { add_result(call, Value::Kind::integer).integer = integer; }

void give(Call& call, std::string text) {
    add_result(call, Value::Kind::text).text = std::move(text);
}

void give(Call& call, std::vector<int64_t> integers) {
    add_result(call, Value::Kind::integers).integers = std::move(integers);
}

}  // namespace registry
}  // namespace nps

const nps::Backend* npsparse_backend() {
    static const nps::Backend backend{&nps::registry::primitives()};
    return &backend;
}
