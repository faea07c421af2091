// On the 910B family a common kernel is scalar code. Each core has a write-back cache that nothing
// keeps coherent and that writes 64-byte lines whole, so two cores that store into one line through
// it lose data. Every store here therefore goes past the cache, and so does every load through a
// pointer that can be stored to. Only what a kernel takes as In<T> is cached: it must not read back
// through such a pointer what the same launch has stored.
//
// A store past the cache is ordered with another access to the same bytes only by a barrier. A load
// past the cache brings its own. A kernel that stores twice to one place, copies what it stored, or
// stores over an In<T> must place one itself.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernel_operator.h"
#include "kernels/common/compiler.h"
#include "kernels/common/fault.h"

#define NPS_DEVICE __aicore__ inline
#define NPS_GM __gm__

namespace nps {

// The chip cannot move a struct through a qualified pointer; value types overload these by field.
template <class T>
using IfScalar = std::enable_if_t<std::is_arithmetic_v<T>, int>;

// Accesses past the cache take only the fixed-width integers.
template <class T>
union AsWord {
    using Word =
        std::conditional_t<sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                           std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

    Word word;
    T value;
};

// Waits for the scalar accesses to global memory that are under way.
NPS_DEVICE void finish_accesses() { AscendC::DataSyncBarrier<AscendC::MemDsbT::DDR>(); }

template <class T, IfScalar<T> = 0>
NPS_DEVICE T load(__gm__ const T* array, int64_t i) {
#ifdef NPS_SIMULATED
    return sim::from_word<T>(sim::load_cached(array + i, sizeof(T)));
#else
    typedef T NPS_MAY_ALIAS Element;
    return reinterpret_cast<__gm__ const Element*>(array)[i];
#endif
}

template <class T, IfScalar<T> = 0>
NPS_DEVICE T load(__gm__ T* array, int64_t i) {
    using Word = typename AsWord<T>::Word;
    AsWord<T> loaded;
    finish_accesses();
    loaded.word = AscendC::ReadGmByPassDCache<Word>(reinterpret_cast<__gm__ Word*>(array + i));
    finish_accesses();
    return loaded.value;
}

template <class T, IfScalar<T> = 0>
NPS_DEVICE void store(__gm__ T* array, int64_t i, T value) {
    using Word = typename AsWord<T>::Word;
    AsWord<T> stored;
    stored.value = value;
    AscendC::WriteGmByPassDCache<Word>(reinterpret_cast<__gm__ Word*>(array + i), stored.word);
}

// Sets the device's fault word, which the host reads when it next waits. An earlier launch's fault
// stays: later ones may only be its consequences.
NPS_DEVICE void report(__gm__ uint32_t* fault_word, Fault fault) {
    if (load(fault_word, 0) == static_cast<uint32_t>(Fault::none)) {
        store(fault_word, 0, static_cast<uint32_t>(fault));
    }
}

// Ends every kernel. By a third party's report, an A2 can lose stores that are not waited for.
// No line of the cache is dirty, and the compiler itself invalidates it after a kernel.
NPS_DEVICE void finish_kernel() {
    AscendC::PipeBarrier<PIPE_ALL>();
    finish_accesses();
}

}  // namespace nps
