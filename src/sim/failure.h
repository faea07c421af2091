#pragma once

#include <string>

namespace nps::sim {

// A broken rule. It never leaves the model: ACL calls turn it into their code and message.
struct Failure {
    int code;
    std::string text;
};

// Ends the running task. The next synchronisation of its stream reports the text, with the
// kernel, block and thread in front.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

// Ends the current ACL call with `code`.
[[noreturn]] __attribute__((format(printf, 2, 3))) void refuse(int code, const char* format, ...);

}  // namespace nps::sim
