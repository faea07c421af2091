// A case runs in a right and a deliberately wrong form, and returns what it downloaded.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "src/ascend/device.h"

namespace nps {

using Numbers = std::vector<int32_t>;
using Case = Numbers (*)(Device&, bool wrong);

std::map<std::string, Case>& cases();

#define CASE(name)                                                     \
    Numbers name(Device&, bool);                                       \
    const bool name##_is_listed = cases().emplace(#name, name).second; \
    Numbers name([[maybe_unused]] Device& device, [[maybe_unused]] bool wrong)

inline Numbers fetch(Device& device, const Array& array) {
    Numbers numbers(array.size);
    device.stream().download(numbers.data(), array.data, array.bytes());
    return numbers;
}

struct Iota {
    static constexpr const char* name = "iota";
    NPS_DEVICE static Fault body(int64_t i, Out<int32_t> out, int64_t shift) {
        store(out, i + shift, static_cast<int32_t>(i));
        return Fault::none;
    }
};

}  // namespace nps
