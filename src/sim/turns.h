// The device runs on the host's threads, but on a stack of its own, so that it can stop in the
// middle of a kernel and let the host go on, as if the two ran side by side.
#pragma once

#include <cstddef>
#include <functional>

namespace nps::sim {

// The device has stack 0 of fiber.h, and SIMT threads the others.
inline constexpr size_t kFirstThreadStack = 1;

// Gives `work`, which must not throw, to a device that has none.
void start_work(std::function<void()> work);

// Runs the device for a few hundredths of a second at most. True if it has no work left.
bool take_turn();

// Called often by the device's work. If the turn is over, it returns in the next one.
void pause_if_due();

}  // namespace nps::sim
