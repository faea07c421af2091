// Blocks run one after another here, but side by side on a chip, so whether a line survives until
// its next use in a launch is settled only at the end, when the launch's footprint is known.
#include "src/sim/timing/caches.h"

#include <cstdlib>
#include <new>
#include <unordered_map>
#include <utility>

#include "src/sim/chip.h"
#include "src/sim/memory.h"

namespace nps::sim::timing {
namespace {

struct Line {
    uint64_t used;     // `uses` at its last use
    uint64_t arrived;  // `arrivals` at the same moment; zero if it never came
    uint64_t written;  // the last launch that did
    uint8_t sectors;   // those that the launch has used
};

// Counts of lines, unless they say bytes.
struct Tally {
    uint64_t footprint;
    uint64_t fetched;    // read, and not in L2
    uint64_t kept;       // read, and left in L2 by an earlier launch
    uint64_t shared;     // read after another block used them
    uint64_t revisited;  // read again by one block, after more than its share of L2
    uint64_t written;
    uint64_t requested_bytes;
    uint64_t bypassed_bytes;
};

Line* lines_of[kRegionCount];
auto& atomics = *new std::unordered_map<uint64_t, uint64_t>;
Tally tally;

// Two clocks: a line's first use in a block advances `uses`, and its arrival in L2 `arrivals`.
uint64_t uses = 0, arrivals = 0;
uint64_t launch_start, block_start;
uint64_t launches = 0;
uint64_t capacity, share_of_a_block;

uint64_t lines_in_l2() { return chip().card.l2_bytes / kL2Line; }

// Calls visit(line, its sectors as bits) for each line of the access, and returns their number.
template <class Visit>
uint64_t for_each_line(const void* address, uint64_t bytes, Visit visit) {
    const Region& region = region_of(address);
    Line*& lines = lines_of[&region - regions];
    if (lines == nullptr) {
        lines = static_cast<Line*>(std::calloc(region.capacity / kL2Line + 1, sizeof(Line)));
        if (lines == nullptr) throw std::bad_alloc();
    }
    const uint64_t offset = reinterpret_cast<uintptr_t>(address) - region.address;
    const uint64_t first = offset / kL2Line, end = (offset + bytes + kL2Line - 1) / kL2Line;
    const uint8_t sectors = bytes <= kSector ? 1 << offset % kL2Line / kSector : UINT8_MAX;
    for (uint64_t at = first; at < end; ++at) visit(lines[at], sectors);
    tally.requested_bytes += sector_bytes(address, bytes);
    return end - first;
}

// Warps that read a line's sectors side by side run far apart here, so only the second use of a
// sector can find its line gone.
void use(Line& line, bool reads, uint8_t sectors) {
    const bool rereads = reads && (line.sectors & sectors) != 0;
    if (line.used <= launch_start) {
        line.sectors = 0;
        const bool is_kept = line.arrived != 0 && arrivals - line.arrived < capacity;
        ++tally.footprint;
        (is_kept ? tally.kept : tally.fetched) += reads;
        arrivals += !is_kept;
        ++uses;
    } else if (line.used <= block_start) {
        tally.shared += rereads;
        ++uses;
    } else if (uses - line.used > share_of_a_block) {
        tally.revisited += rereads;
        ++uses;
    }
    line.sectors |= sectors;
    line.used = uses;
    line.arrived = arrivals;
}

}  // namespace

Range read_l2(const void* address, uint64_t bytes) {
    const uint64_t fetched = tally.fetched, kept = tally.kept;
    const uint64_t lines = for_each_line(
        address, bytes, [](Line& line, uint8_t sectors) { use(line, true, sectors); });
    if (tally.fetched == fetched && tally.kept == kept) return {};
    return (exactly(tally.fetched - fetched) + costs.lost_between_launches * (tally.kept - kept)) *
           (1.0 / lines);
}

void write_l2(const void* address, uint64_t bytes) {
    for_each_line(address, bytes, [](Line& line, uint8_t sectors) {
        use(line, false, sectors);
        tally.written += std::exchange(line.written, launches) != launches;
    });
}

void bypass_l2(const void* address, uint64_t bytes) {
    tally.bypassed_bytes += sector_bytes(address, bytes);
}

void atomic_in_l2(const void* address) {
    ++atomics[reinterpret_cast<uintptr_t>(address) / kL2Line];
    write_l2(address, 1);
}

void forget_lines(const void* allocation) {
    std::free(std::exchange(lines_of[&region_of(allocation) - regions], nullptr));
}

void forget_all_lines() { arrivals += lines_in_l2(); }

void start_l2_launch(int64_t blocks) {
    capacity = lines_in_l2();
    share_of_a_block = capacity / std::min(blocks, chip().vector_cores);
    launch_start = uses;
    ++launches;
    tally = {};
    atomics.clear();
}

void start_l2_block() { block_start = uses; }

SharedTimes finish_l2_launch() {
    const Card& card = chip().card;
    Range read = exactly(tally.fetched) + costs.lost_between_launches * tally.kept;
    Range written = costs.written_at_once * tally.written;
    if (tally.footprint > capacity) {
        const uint64_t excess = tally.footprint - capacity;
        read += exactly(tally.revisited + 1.0 * tally.shared * excess / tally.footprint);
        written = later(written, exactly(std::min(tally.written, excess)));
    }
    const Range from_l2 = later({}, exactly(tally.requested_bytes) - read * kL2Line);
    uint64_t most_atomics = 0;
    for (const auto& [line, count] : atomics) most_atomics = std::max(most_atomics, count);
    return {((read + written) * kL2Line + exactly(tally.bypassed_bytes)) * (1 / card.hbm),
            from_l2 * (1 / card.l2), costs.load_from_l2 * (most_atomics / card.hertz)};
}

}  // namespace nps::sim::timing
