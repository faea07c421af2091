// All that the binding knows of a backend. Each backend is a shared library that exports
// `npsparse_backend`, and offers everything, transfers included, as primitives found by name.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "src/backend/array.h"
#include "src/backend/error.h"
#include "src/backend/kernel_counts.h"

namespace nps {

// An object of the backend's, which Python only keeps alive and hands back.
using Handle = std::shared_ptr<void>;

// An argument or a result of a primitive.
struct Value {
    enum class Kind : uint8_t {
        none,
        integer,
        integers,
        text,
        dtype,
        host_array,
        device_array,
        handle
    };

    Kind kind = Kind::none;
    bool writable = true;
    int64_t integer = 0;
    Array array;  // a dtype travels as an empty array's, and a handle as its owner
    std::vector<int64_t> integers;
    std::string text;
};

struct KernelRecord {
    const char* name;
    std::shared_ptr<CountSource> counts = nullptr;  // from a simulator
};

// What one call did, for `profile()`.
struct Trace {
    std::vector<KernelRecord> kernels;
    std::vector<std::shared_ptr<CountSource>> steps;  // all that a simulator was given, in order
    int64_t bytes_to_host = 0;
    int64_t bytes_to_device = 0;
    int64_t syncs = 0;
};

struct Call {
    int ordinal = 0;  // which of the backend's devices
    int stream = 0;   // which of that device's streams
    std::vector<Value> arguments;
    std::vector<Value> results;
    Trace* trace = nullptr;
    bool (*interrupted)() = nullptr;  // asks Python; slow, and only for the calling thread

    ErrorKind error = ErrorKind::runtime;
    std::string message;
};

struct Primitive {
    const char* name;
    uint64_t written;    // bit k is set when argument k is modified in place
    bool (*run)(Call&);  // false on failure: exceptions do not cross from one library to another
};

struct Backend {
    const std::vector<Primitive>* primitives;
};

}  // namespace nps

extern "C" __attribute__((visibility("default"))) const nps::Backend* npsparse_backend();
