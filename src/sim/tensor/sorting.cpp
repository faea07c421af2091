// All sorting is by descending key, and ties keep their order.
#include "src/sim/tensor/api/sorting.h"

#include <array>
#include <cmath>

#include "src/sim/failure.h"
#include "src/sim/tensor/buffers.h"
#include "src/sim/tensor/lanes.h"
#include "src/sim/tensor/pipes.h"
#include "src/sim/timing/clocks.h"

namespace nps::sim {
namespace {

using timing::costs;

constexpr int64_t kGroup = 32;
constexpr int64_t kRuns = 4;
constexpr int64_t kLongestRun = 4095;

struct Record {
    float key;
    uint32_t payload;
};

using Counts = std::array<uint16_t, kRuns>;

void issue_sort(const char* name, Scalar key) {
    issue(name, PIPE_V);
    require_type(key, {Scalar::f16, Scalar::f32});
    require_modelled(key == Scalar::f32, "half keys");
}

// The vendor documents no order for NaN, nor that subnormals are told from zero.
void require_orderable(float key) {
    if (std::isnan(key) || std::fpclassify(key) == FP_SUBNORMAL) {
        fail("%s has a key that is NaN or subnormal", instruction.name);
    }
}

template <class T>
const T* read_as(const Local& tensor, int64_t first, int64_t count) {
    return reinterpret_cast<const T*>(read(tensor, first * sizeof(T), count * sizeof(T)));
}

template <class T>
T* write_as(const Local& tensor, int64_t first, int64_t count) {
    return reinterpret_cast<T*>(write(tensor, first * sizeof(T), count * sizeof(T)));
}

const Record* read_run(const Local& run, int64_t first, int64_t length) {
    const Record* const records = read_as<Record>(run, first, length);
    for (int64_t i = 0; i < length; ++i) {
        require_orderable(records[i].key);
        if (i > 0 && records[i - 1].key < records[i].key)
            fail("MrgSort has a run that is not sorted");
    }
    return records;
}

void merge(Record* to, const Record* const* runs, const Counts& lengths, int count) {
    for (Counts taken{};;) {
        int best = -1;
        for (int run = 0; run < count; ++run) {
            if (taken[run] == lengths[run]) continue;
            if (best < 0 || runs[run][taken[run]].key > runs[best][taken[best]].key) best = run;
        }
        if (best < 0) return;
        *to++ = runs[best][taken[best]++];
    }
}

void require_repeatable(const Local (&runs)[kRuns], const AscendC::MrgSort4Info& info) {
    bool repeatable = info.validBit == 15;
    const int64_t bytes = info.elementLengths[0] * sizeof(Record);
    for (int run = 1; run < kRuns; ++run) {
        repeatable &= info.elementLengths[run] == info.elementLengths[0] &&
                      runs[run].begin == runs[run - 1].begin + bytes;
    }
    if (!repeatable) fail("MrgSort repeats only over four adjacent runs of one length");
}

}  // namespace

void sort_groups(const Local& records, const Local& keys, const Local& payloads, int64_t groups) {
    issue_sort("Sort32", keys.type);
    require_range("repeatTime", groups, 0, kMostRepeats);
    require_operand("destination", records, Buffer::ub, kGroup * sizeof(Record));
    require_operand("keys", keys, Buffer::ub, kGroup * sizeof(float));
    require_operand("payloads", payloads, Buffer::ub, kGroup * sizeof(uint32_t));
    const int64_t count = groups * kGroup;
    require_apart(records, count * sizeof(Record), keys, count * sizeof(float));
    require_apart(records, count * sizeof(Record), payloads, count * sizeof(uint32_t));
    timing::occupy(costs.sorted_record * count);
    const float* const key = read_as<float>(keys, 0, count);
    const uint32_t* const payload = read_as<uint32_t>(payloads, 0, count);
    Record* const sorted = write_as<Record>(records, 0, count);
    for (int64_t i = 0; i < count; ++i) {
        require_orderable(key[i]);
        int64_t at = i;
        for (; at % kGroup > 0 && sorted[at - 1].key < key[i]; --at) sorted[at] = sorted[at - 1];
        sorted[at] = {key[i], payload[i]};
    }
}

void merge_runs(const Local& to, const Local (&runs)[kRuns], const AscendC::MrgSort4Info& info) {
    issue_sort("MrgSort", to.type);
    require_modelled(!info.ifExhaustedSuspension, "ifExhaustedSuspension");
    require_range("repeatTimes", info.repeatTimes, 0, kMostRepeats);
    if (info.validBit != 3 && info.validBit != 7 && info.validBit != 15) {
        fail("MrgSort takes a validBit of 3, 7 or 15, not %d", info.validBit);
    }
    if (info.repeatTimes > 1) require_repeatable(runs, info);
    require_operand("destination", to, Buffer::ub);
    const int count = __builtin_popcount(info.validBit);
    Counts lengths{};
    int64_t total = 0;
    for (int run = 0; run < count; ++run) {
        require_operand("run", runs[run], Buffer::ub, sizeof(Record));
        require_range("a run's length", info.elementLengths[run], 0, kLongestRun);
        total += lengths[run] = info.elementLengths[run];
    }
    for (int run = 0; run < count; ++run) {
        const int64_t span = (info.repeatTimes - 1) * total + lengths[run];
        require_apart(to, info.repeatTimes * total * sizeof(Record), runs[run],
                      span * sizeof(Record));
    }
    for (int64_t first = 0; first < info.repeatTimes * total; first += total) {
        const Record* sources[kRuns];
        for (int run = 0; run < count; ++run)
            sources[run] = read_run(runs[run], first, lengths[run]);
        merge(write_as<Record>(to, first, total), sources, lengths, count);
        timing::occupy(costs.merge_start + costs.sorted_record * total);
    }
}

void split_records(const Local& keys, const Local& payloads, const Local& records, int64_t groups) {
    require_pipe("Extract");
    issue_sort("Extract", keys.type);
    require_range("repeatTime", groups, 0, kMostRepeats);
    require_operand("keys", keys, Buffer::ub);
    require_operand("payloads", payloads, Buffer::ub);
    require_operand("source", records, Buffer::ub);
    const int64_t count = groups * kGroup;
    require_apart(records, count * sizeof(Record), keys, count * sizeof(float));
    require_apart(records, count * sizeof(Record), payloads, count * sizeof(uint32_t));
    require_apart(keys, count * sizeof(float), payloads, count * sizeof(uint32_t));
    timing::occupy((costs.gather_mask * groups + costs.least_work) * 2);
    const Record* const source = read_as<Record>(records, 0, count);
    float* const key = write_as<float>(keys, 0, count);
    uint32_t* const payload = write_as<uint32_t>(payloads, 0, count);
    for (int64_t i = 0; i < count; ++i) {
        key[i] = source[i].key;
        payload[i] = source[i].payload;
    }
}

}  // namespace nps::sim
