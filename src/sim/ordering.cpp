#include "src/sim/ordering.h"

#include <algorithm>
#include <map>
#include <string>

#include "src/sim/failure.h"

namespace nps::sim {
namespace {

// For each stream, the place of its last task that read an allocation, or wrote it.
struct History {
    Progress reads;
    Progress writes;
};

auto& histories = *new std::map<const Region*, History>;
auto& touched = *new std::vector<Region*>;
Actor& running = *new Actor;
int running_card = 0;

std::string name_of(size_t stream) {
    return stream == 0 ? "the host" : "stream " + std::to_string(stream);
}

void require_after(const Actor& actor, const char* what, const Progress& others, const char* did) {
    for (size_t stream = 0; stream < others.tasks.size(); ++stream) {
        if (actor.progress[stream] >= others[stream]) continue;
        fail("unordered accesses: %s %s memory that %s %s, and no event or wait comes between",
             name_of(actor.stream).c_str(), what, name_of(stream).c_str(), did);
    }
}

void check(const Actor& actor, const Region& region, Direction access, const char* what) {
    History& history = histories[&region];
    require_after(actor, what, history.writes, "writes");
    if (access == Direction::write) require_after(actor, what, history.reads, "reads");
    std::vector<uint64_t>& places =
        (access == Direction::write ? history.writes : history.reads).tasks;
    places.resize(std::max(places.size(), actor.stream + 1));
    places[actor.stream] = actor.progress[actor.stream];
}

}  // namespace

void Progress::add_task(size_t stream) {
    tasks.resize(std::max(tasks.size(), stream + 1));
    ++tasks[stream];
}

void Progress::join(const Progress& other) {
    tasks.resize(std::max(tasks.size(), other.tasks.size()));
    for (size_t stream = 0; stream < tasks.size(); ++stream) {
        tasks[stream] = std::max(tasks[stream], other[stream]);
    }
}

Progress& host_progress() {
    static Progress& progress = *new Progress;
    return progress;
}

void start_task(const Actor& task, int card) {
    for (Region* region : touched) region->touched = 0;
    touched.clear();
    running = task;
    running_card = card;
}

void first_touch(Region& region, Direction access) {
    if (region.touched == 0) touched.push_back(&region);
    region.touched |= static_cast<uint8_t>(access);
    if (region.card != running_card) {
        fail("a task on device %d uses memory of device %d", running_card, region.card);
    }
    check(running, region, access, access == Direction::write ? "writes" : "reads");
}

void touch_from_host(const void* pointer, Direction access, const char* what) {
    host_progress().add_task(0);
    check({0, host_progress()}, region_of(pointer), access, what);
}

void forget_accesses(const void* allocation) { histories.erase(&region_of(allocation)); }

}  // namespace nps::sim
