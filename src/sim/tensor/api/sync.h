// Stands for the vendor's kernel_operator_block_sync_intf.h.
#pragma once

#include <cstdint>

#include "src/sim/markers.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5 };

namespace AscendC {

// The pairs that the vendor lists as legal. A value holds the source pipe and the waiting one.
#define NPS_EVENT(from, to) from##_##to = PIPE_##from * PIPE_ALL + PIPE_##to
#define NPS_EVENTS(one, other) NPS_EVENT(one, other), NPS_EVENT(other, one)
enum class HardEvent : uint8_t {
    NPS_EVENTS(S, V),
    NPS_EVENTS(S, MTE2),
    NPS_EVENTS(S, MTE3),
    NPS_EVENTS(V, MTE2),
    NPS_EVENTS(V, MTE3),
    NPS_EVENTS(MTE2, MTE3),
    NPS_EVENTS(M, MTE1),
    NPS_EVENTS(M, MTE2),
    NPS_EVENTS(M, FIX),
    NPS_EVENTS(MTE1, MTE2),
    NPS_EVENTS(MTE1, FIX),
};
#undef NPS_EVENTS
#undef NPS_EVENT

enum class MemDsbT : uint8_t { ALL, DDR };

using TEventID = int8_t;

}  // namespace AscendC

namespace nps::sim {

__aicore__ void set_flag(AscendC::HardEvent event, int32_t id);
__aicore__ void wait_flag(AscendC::HardEvent event, int32_t id);
__aicore__ void pipe_barrier(pipe_t pipe);
__aicore__ void data_barrier();

}  // namespace nps::sim

namespace AscendC {

__aicore__ void InitSocState();

template <HardEvent event>
__aicore__ inline void SetFlag(int32_t eventID) {
    nps::sim::set_flag(event, eventID);
}

template <HardEvent event>
__aicore__ inline void WaitFlag(int32_t eventID) {
    nps::sim::wait_flag(event, eventID);
}

template <MemDsbT>
__aicore__ inline void DataSyncBarrier() {
    nps::sim::data_barrier();
}

template <pipe_t pipe>
__aicore__ inline void PipeBarrier() {
    nps::sim::pipe_barrier(pipe);
}

}  // namespace AscendC
