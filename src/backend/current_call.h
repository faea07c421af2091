#pragma once

#include "src/backend/backend.h"

namespace nps {

// The call that this thread is serving; null on a pool's workers and in destructors run by Python.
extern thread_local Call* current_call;

inline Trace* current_trace() { return current_call ? current_call->trace : nullptr; }

inline void record_kernel(const char* name) {
    if (Trace* trace = current_trace()) trace->kernels.push_back({name});
}

}  // namespace nps
