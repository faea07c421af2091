#include "src/sim/turns.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "src/sim/fiber.h"

namespace nps::sim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kTurn = std::chrono::milliseconds(25);
constexpr uint32_t kCallsPerLookAtClock = 64;

auto& current_work = *new std::function<void()>;
Context host = nullptr;
Context device = nullptr;  // null when there is no work
Clock::time_point end_of_turn;
uint32_t calls = 0;

void device_main() {
    current_work();
    device = nullptr;
    Context abandoned;
    switch_context(&abandoned, host);
}

}  // namespace

void start_work(std::function<void()> work) {
    current_work = std::move(work);
    device = start_context(0, device_main);
}

bool take_turn() {
    end_of_turn = Clock::now() + kTurn;
    if (device != nullptr) switch_context(&host, device);
    return device == nullptr;
}

void pause_if_due() {
    if (++calls % kCallsPerLookAtClock == 0 && Clock::now() > end_of_turn) {
        switch_context(&device, host);
    }
}

}  // namespace nps::sim
