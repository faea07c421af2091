#pragma once

#include <cstdint>
#include <memory>

namespace nps {

// Uninitialised memory. Throws a memory Error that gives the size.
std::shared_ptr<void> allocate_host(int64_t bytes);

}  // namespace nps
