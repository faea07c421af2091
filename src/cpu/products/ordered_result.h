#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "src/cpu/products/row_buffer.h"
#include "src/primitives/compressed.h"

namespace nps {

// Joins chunks of rows, computed in any order and of sizes unknown beforehand, into one matrix.
// This is what lets the product take one pass. No thread waits for another: a chunk whose place is
// not yet known, or lies past the expected size, stays in its buffer until it can be written.
class OrderedResult {
  public:
    struct Format {
        DType index;                 // widened if the entries need it
        std::optional<DType> dtype;  // none for a pattern
        int64_t buffer_value_bytes;
        const int64_t* labels;  // if not null, the result's column for each column in a buffer
    };

    // Chunk k is rows [bounds[k], bounds[k + 1]).
    OrderedResult(Format format, std::vector<int64_t> bounds, int workers,
                  int64_t expected_entries);

    int64_t chunks() const { return bounds_.size() - 1; }

    // Calls compute(first row, end row, RowBuffer&) for the chunk, and takes what it leaves there.
    template <class Compute>
    void add(int64_t chunk, int worker, Compute compute) {
        std::unique_ptr<RowBuffer> rows = take_buffer(worker);
        compute(bounds_[chunk], bounds_[chunk + 1], *rows);
        submit({chunk, std::move(rows)}, worker);
    }

    CompressedArrays finish();

  private:
    struct Chunk {
        int64_t number;
        std::unique_ptr<RowBuffer> rows;
    };

    struct alignas(64) Worker {
        std::deque<Chunk> waiting;
        std::vector<std::unique_ptr<RowBuffer>> spare;
    };

    std::unique_ptr<RowBuffer> take_buffer(int worker);
    void submit(Chunk chunk, int worker);
    void write(const Chunk& chunk);
    void reallocate(int64_t entries);

    const Format format_;
    const std::vector<int64_t> bounds_;
    std::vector<Worker> workers_;
    Array indptr_;
    Array indices_;
    Array data_;

    std::mutex mutex_;
    std::vector<int64_t> sizes_;   // -1 until the chunk is computed
    std::vector<int64_t> starts_;  // known up to and including `placed_`
    int64_t placed_ = 0;
};

}  // namespace nps
