#include "src/sim/failure.h"

#include <cstdarg>
#include <cstdio>

#include "acl/acl.h"

namespace nps::sim {
namespace {

std::string formatted(const char* format, va_list values) {
    char text[512];
    std::vsnprintf(text, sizeof text, format, values);
    return text;
}

}  // namespace

void fail(const char* format, ...) {
    va_list values;
    va_start(values, format);
    Failure failure{ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, formatted(format, values)};
    va_end(values);
    throw failure;
}

void refuse(int code, const char* format, ...) {
    va_list values;
    va_start(values, format);
    Failure failure{code, formatted(format, values)};
    va_end(values);
    throw failure;
}

}  // namespace nps::sim
