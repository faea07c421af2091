#pragma once

#include "src/backend/current_call.h"
#include "src/backend/error.h"

namespace nps {

// Runs Python's signal handlers, and throws if one raised, as that of Ctrl-C does. It takes the
// GIL, so the caller must hold no lock that a destructor of an array could want.
inline void run_signal_handlers() {
    if (current_call && current_call->interrupted && current_call->interrupted()) {
        throw Error(ErrorKind::interrupt, "interrupted");
    }
}

}  // namespace nps
