#pragma once

namespace nps::sim {

// For the calls that take event ids or scratch from the TPipe behind the kernel's back.
void require_pipe(const char* user);

}  // namespace nps::sim
