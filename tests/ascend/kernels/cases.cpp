#include "tests/ascend/kernels/cases.h"

namespace nps {

thread_local Call* current_call = nullptr;

// The backends' version is a kernel, which would bring most of their sources with it.
void Device::zero(Array& array) {
    stream().upload(array.data, std::vector<char>(array.bytes()).data(), array.bytes());
}

std::map<std::string, Case>& cases() {
    static std::map<std::string, Case> all;
    return all;
}

// The numbers, or the error after a "!". It stays valid until the thread's next call.
extern "C" __attribute__((visibility("default"))) const char* run_case(const char* name,
                                                                       bool wrong) {
    thread_local std::string text;
    text.clear();
    try {
        Call call;
        const Device::Scope scope(call, 0);
        for (const int32_t number : cases().at(name)(scope.device(), wrong)) {
            text += std::to_string(number) + " ";
        }
    } catch (const Error& error) {
        text = std::string("!") + error.what();
    }
    return text.c_str();
}

}  // namespace nps
