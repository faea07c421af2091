// A @ B for a range of A's rows with fewer than 2^31 products, in 32-bit indices.
#pragma once

#include <optional>

#include "src/primitives/products/steps.h"

namespace nps::vec::spgemm {

enum class Wanted { pattern, every_sum, nonzero_sums };

// Which of the sums are kept.
struct Sifting {
    enum class Kind { all, largest, inside_mask, outside_mask };

    Kind kind = Kind::all;
    int64_t k = 0;  // below 2^30
    uint64_t threshold = 0;
    Array mask_indptr, mask_indices;  // int32; the first has been checked
};

// The operands as the kernels read them. `form` describes the values, which a pattern lacks.
struct NarrowProduct {
    Array a_indptr, a_data;
    Array sources, lengths;  // of B's row, for each entry of A
    Array b_indices, b_data;
    int64_t columns;
    int64_t words;  // in a value
    uint32_t form;
    Sifting sifting;
};

NarrowProduct narrow(Device& device, const Operand& a, const Operand& b, Wanted wanted);

// The result of such a product, in the dtypes that its operands call for.
CompressedArrays restored(Device& device, const Operand& a, const Operand& b,
                          const CompressedArrays& narrow);

class Slab {
  public:
    // Numbers the products, and waits to learn how many there are, which may be any number.
    Slab(Device& device, const NarrowProduct& product, Segment rows, Segment entries);

    int64_t products() const { return products_; }

    // For how many entries `multiply` allocates.
    int64_t room() const { return room_; }

    // Whether the largest sums may be chosen from pieces of a row, and not from the whole.
    bool has_pieces() const { return has_pieces_; }

    // The products of the long rows, all of which `multiply` holds. Waits once if there are any.
    int64_t long_products();

    // If they have few of the products and none is very long, each takes one core more passes.
    void leave_few_long_rows_to_cores();

    struct Halves {
        int64_t row, entry;     // the second half's first, counted from the slab's
        int64_t middle_length;  // the products of the row in the middle
    };

    // Cuts at least two rows by the products of all of them, or of the long ones. Waits.
    Halves halve(bool by_long_rows) const;

    // Waits, and returns the number of entries in the result.
    int64_t multiply();

    // After that, returns indptr and fills the two arrays, which have that many elements.
    Array join(Array indices, Array data) const;

    // Likewise into new arrays, or into none if the room is full.
    CompressedArrays join() const;

  private:
    struct LongRows {
        Array starts, columns, terms;
    };

    int64_t room_by_sieve() const;
    LongRows sort_long_rows();
    Array allocate_values(int64_t size) const;

    template <class Kernel, class... Arguments>
    void launch_pass(int64_t cores, Arguments... arguments) const;

    Device& device_;
    const NarrowProduct& product_;
    int64_t first_row_;
    int64_t rows_;
    Segment entries_;
    Array numbering_, entry_starts_, starts_, offsets_;  // the first holds the others
    Array long_lengths_;
    std::optional<Offsets> long_starts_;
    int64_t products_ = 0;
    int64_t room_ = 0;
    bool has_long_rows_ = false;
    bool may_spare_sort_ = false;
    bool has_pieces_ = false;

    int64_t cores_ = 0;
    int64_t size_ = 0;
    Array shares_, bases_, indices_, data_;
};

}  // namespace nps::vec::spgemm
