#pragma once

#include <atomic>
#include <cstdint>

namespace nps {

// The most threads that a job uses, the caller included.
int thread_count();
void set_thread_count(int count);

// For a chunk that cannot be kept short: throws after Ctrl-C, or once another chunk has failed.
void check_interrupt();

using ChunkFunction = void (*)(const void* context, int64_t chunk, int worker);
void run_chunks(int64_t chunks, int workers, ChunkFunction function, const void* context);

// Calls body(chunk, worker) for each chunk, with worker < workers and no two threads under one
// worker number. Each worker starts on its own stretch of the chunks, so a repeated job finds its
// data in that core's cache. The first exception is rethrown and the remaining chunks are dropped.
// Between chunks the caller looks out for Ctrl-C, so a chunk should take well under a second.
template <class Body>
void parallel_chunks(int64_t chunks, int workers, const Body& body) {
    const ChunkFunction call = [](const void* context, int64_t chunk, int worker) {
        (*static_cast<const Body*>(context))(chunk, worker);
    };
    run_chunks(chunks, workers, call, &body);
}

// The same, but the chunks are begun in rising order, for results that are joined as they come.
template <class Body>
void parallel_chunks_in_order(int64_t chunks, int workers, const Body& body) {
    std::atomic<int64_t> next{0};
    parallel_chunks(chunks, workers, [&](int64_t, int worker) { body(next++, worker); });
}

}  // namespace nps
