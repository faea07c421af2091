// A @ B for a range of A's rows with fewer than 2^31 products, in 32-bit indices.
#pragma once

#include "src/primitives/products/steps.h"

namespace nps::vec::spgemm {

// The operands as the kernels read them. `form` describes the values, which a pattern lacks.
struct NarrowProduct {
    Array a_indptr, a_data;
    Array sources, lengths;  // of B's row, for each entry of A
    Array b_indices, b_data;
    int64_t columns;
    int64_t words;  // in a value
    uint32_t form;
};

class Slab {
  public:
    // Numbers the products, and waits to learn how many there are, which may be any number.
    Slab(Device& device, const NarrowProduct& product, Segment rows, Segment entries);

    int64_t products() const { return products_; }

    // Waits, and returns the number of entries in the result.
    int64_t multiply();

    // After that, returns indptr and fills the two arrays, which have that many elements.
    Array join(Array indices, Array data) const;

    // Likewise into new arrays, or into none if every product is an entry.
    CompressedArrays join() const;

  private:
    struct LongRows {
        Array starts, columns, terms;
    };

    LongRows sort_long_rows() const;
    Array allocate_values(int64_t size) const;

    template <class Kernel, class... Arguments>
    void launch_pass(int64_t cores, Arguments... arguments) const;

    Device& device_;
    const NarrowProduct& product_;
    int64_t rows_;
    Segment entries_;
    Array offsets_, entry_starts_, starts_, long_lengths_;
    int64_t products_ = 0;
    bool has_long_rows_ = false;

    int64_t cores_ = 0;
    int64_t size_ = 0;
    Array shares_, bases_, indices_, data_;
};

}  // namespace nps::vec::spgemm
