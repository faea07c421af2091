// How the host waits. It polls, because a blocking call cannot be interrupted, and the runtime logs
// one that times out as a failure of the device.
#pragma once

#include <chrono>
#include <thread>

#include "src/backend/interrupt.h"

namespace nps {

inline constexpr auto kInterruptPeriod = std::chrono::milliseconds(50);
inline constexpr auto kNap = std::chrono::microseconds(100);

// Whether is_done() came true within `patience`.
template <class IsDone>
bool poll(std::chrono::milliseconds patience, IsDone is_done) {
    // A shorter wait would be lengthened noticeably by a nap.
    constexpr auto kSpinTime = std::chrono::milliseconds(3);
    const auto start = std::chrono::steady_clock::now();
    while (!is_done()) {
        const auto waited = std::chrono::steady_clock::now() - start;
        if (waited >= patience) return false;
        if (waited >= kSpinTime) std::this_thread::sleep_for(kNap);
    }
    return true;
}

// Comes between two polls, with no lock held, and gives other threads a turn.
inline void pause_for_signals() {
    run_signal_handlers();
    std::this_thread::sleep_for(kNap);
}

inline void count(int64_t Trace::* counter, int64_t amount) {
    if (Trace* trace = current_trace()) trace->*counter += amount;
}

}  // namespace nps
