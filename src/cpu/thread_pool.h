#pragma once

#include <cstdint>

namespace nps {

// The most threads that a job uses, the caller included.
int thread_count();
void set_thread_count(int count);

// Another library's threads. `run` calls task(argument + i * stride) on `count` of them, the caller
// among them, and waits for all.
struct Lender {
    int (*run)(int count, void (*task)(void*), void* argument, int stride) = nullptr;
    int threads = 0;
};

// From now on, the calling thread's jobs run on the lender's threads where it has enough.
void set_lender(Lender lender);

// For a chunk that cannot be kept short: throws after Ctrl-C, or once another chunk has failed.
void check_interrupt();

using ChunkFunction = void (*)(const void* context, int64_t chunk, int worker);
void run_chunks(int64_t chunks, int workers, ChunkFunction function, const void* context);

// Calls body(chunk, worker) for each chunk, with worker < workers and no two threads under one
// worker number. The first exception is rethrown and the remaining chunks are dropped. Between
// chunks the caller looks out for Ctrl-C, so a chunk should take well under a second.
template <class Body>
void parallel_chunks(int64_t chunks, int workers, const Body& body) {
    const ChunkFunction call = [](const void* context, int64_t chunk, int worker) {
        (*static_cast<const Body*>(context))(chunk, worker);
    };
    run_chunks(chunks, workers, call, &body);
}

}  // namespace nps
