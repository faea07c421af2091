#pragma once

#include <cstdint>

namespace nps {

// The size of a launch. `steps` is a rough count of the elements that all items touch together.
struct Work {
    Work(int64_t items) : items(items), steps(items) {}
    Work(int64_t items, int64_t steps) : items(items), steps(items + steps) {}

    int64_t items;
    int64_t steps;
};

}  // namespace nps
