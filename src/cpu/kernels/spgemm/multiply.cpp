// One thread's range of the rows of A @ B. Each row is summed by sorting its terms, in a dense row,
// or by groups of B's columns, whichever is expected to be quickest.
#include "src/cpu/kernels/spgemm/multiplier.h"

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/copy.h"
#include "src/cpu/kernels/spgemm/finish.h"
#include "src/cpu/kernels/spgemm/groups.h"
#include "src/cpu/kernels/spgemm/sorted_row.h"
#include "src/cpu/kernels/spgemm/terms.h"

NPS_ISA_BEGIN

namespace {

// Up to this many terms a row is sorted without a look at its columns.
constexpr int most_terms_always_sorted = 16;

// The steps that depend on the operands' own dtype and index type.
template <class Sum>
struct TypedSteps {
    void (*list_terms)(const ProductJob&, int64_t last, Terms<Sum>&);
    void (*read_values)(const Csr&, int64_t first, int64_t count, Sum*);
    void (*finish_rows)(RowBuffer&, bool keep_zeros);
};

template <class Sum>
class Multiplier final : public RowMultiplier {
  public:
    Multiplier(const ProductJob& job, TypedSteps<Sum> steps)
        : job_(job), steps_(steps), dense_(job.b.columns, job.keep_zeros) {}

    void multiply(int64_t begin, int64_t end, RowBuffer& out) override {
        sum_rows(begin, end, out);
        steps_.finish_rows(out, job_.keep_zeros);
    }

    void fill(int64_t begin, int64_t end, RowBuffer& out) override {
        sum_known_rows(begin, end, out);
        steps_.finish_rows(out, true);
    }

    bool can_use_groups() const override { return can_group<Sum>; }

    int64_t count_groups(int64_t begin, int64_t end) override {
        read_rows(job_.b, begin, end);
        return bound_groups<Sum>(input_);
    }

    void write_groups(int64_t row, int64_t position, GroupedRows& to) override {
        if constexpr (can_group<Sum>) group_rows<Sum>(input_, row, position, to);
    }

  private:
    static constexpr int lanes = DenseRow<Sum>::lanes;

    // A row that spans batches. It is summed at its own columns, since its range is not yet known.
    struct LongRow {
        int64_t terms = 0;
        ColumnRange range;
        Marks first_marks = Marks::none;
        Marks marks = Marks::words;
    };

    void read_rows(const Csr& matrix, int64_t begin, int64_t end) {
        const int64_t first = input_.read_pattern(matrix, begin, end);
        steps_.read_values(matrix, first, input_.size, input_.values<Sum>());
    }

    void sum_rows(int64_t begin, int64_t end, RowBuffer& out) {
        out.size = 0;
        out.reserve(0);
        out.offsets.resize(end - begin + 1);
        out.offsets[0] = 0;
        if constexpr (can_group<Sum>) {
            if (job_.grouped) return multiply_grouped(begin, end, out);
        }
        int64_t entries_before = 0;
        int64_t terms_since = 0;
        const auto start_batch = [&] {
            if (terms_since >= terms_.capacity) {
                note_yield(terms_since, out.size - entries_before);
                entries_before = out.size;
                terms_since = 0;
            }
            out.reserve(out.size + terms_.size);
        };
        const auto finish_row = [&](int64_t row, int first, int count) {
            terms_since += long_row_.terms + count;
            if (long_row_.terms > 0) {
                finish_long_row(first, count, out);
            } else {
                combine_terms(terms_.columns + first, terms_.values + first, count, out);
            }
            out.offsets[row + 1] = out.size;
        };
        stream_terms(begin, end, start_batch, finish_row,
                     [&](int first, int count) { add_to_long_row(first, count); });
    }

    void sum_known_rows(int64_t begin, int64_t end, RowBuffer& out) {
        dense_.prepare(job_.b.columns);
        const auto take_row = [&](int64_t row) {
            const int64_t first = out.offsets[row];
            dense_.take(out.columns + first, out.offsets[row + 1] - first,
                        out.values<Sum>() + first);
        };
        if constexpr (can_group<Sum>) {
            if (job_.grouped) {
                read_rows(job_.a, begin, end);
                for (int64_t row = 0; row < end - begin; ++row) {
                    add_groups<Marks::none>(input_, input_.offsets[row], input_.offsets[row + 1],
                                            *job_.grouped, false, 0, dense_);
                    take_row(row);
                }
                return;
            }
        }
        const auto add = [&](int first, int count) {
            dense_.template add_terms<Marks::none>(terms_.columns + first, terms_.values + first,
                                                   count, 0);
        };
        const auto finish_row = [&](int64_t row, int first, int count) {
            add(first, count);
            take_row(row);
        };
        stream_terms(begin, end, [] {}, finish_row, add);
    }

    // Recent rows predict how many entries a row's terms make. That affects speed, never a result.
    void note_yield(int64_t terms, int64_t entries) {
        yield_ = (yield_ + entries * full_yield / terms) / 2;
    }

    int64_t expected_entries(int64_t terms) const { return terms * yield_ / full_yield; }

    // Hands each row's terms to `finish_row`, except that a long row's first go to `spill`.
    template <class StartBatch, class FinishRow, class Spill>
    NPS_DEVICE void stream_terms(int64_t begin, int64_t end, StartBatch start_batch,
                                 FinishRow finish_row, Spill spill) {
        input_.read_offsets(job_.a, begin, end);
        const int64_t* const offsets = input_.offsets.data();
        const int64_t rows = end - begin;
        terms_.entry = offsets[0];
        terms_.taken = 0;
        terms_.size = 0;
        for (int64_t row = 0; row < rows;) {
            steps_.list_terms(job_, offsets[rows], terms_);
            start_batch();
            int first = 0;
            for (const int64_t listed = terms_.entry; row < rows && offsets[row + 1] <= listed;) {
                const int next = terms_.starts[offsets[row + 1] - terms_.first_entry];
                finish_row(row++, first, next - first);
                first = next;
            }
            terms_.size -= first;
            if (terms_.size > most_sorted_terms) {
                check_interrupt();
                spill(first, std::exchange(terms_.size, 0));
            } else {
                std::memmove(terms_.columns, terms_.columns + first, terms_.size * sizeof(int32_t));
                std::memmove(terms_.values, terms_.values + first, terms_.size * sizeof(Sum));
            }
        }
    }

    NPS_DEVICE void combine_terms(const int32_t* columns, const Sum* values, int count,
                                  RowBuffer& out) {
        if (count > most_terms_always_sorted) return combine_many(columns, values, count, out);
        if (count == 0) return;
        combine_sorted(columns, values, count,
                       KeyLayout::of(0, job_.b.columns, most_terms_always_sorted), out);
    }

    NPS_DEVICE void combine_sorted(const int32_t* columns, const Sum* values, int count,
                                   KeyLayout layout, RowBuffer& out) {
        sort_terms(keys_, count, columns, layout);
        int32_t* const to_columns = out.columns + out.size;
        Sum* const to_values = out.values<Sum>() + out.size;
        out.size +=
            yield_ < full_yield * 15 / 16
                ? merge_terms<true>(keys_, count, layout, columns, values, to_columns, to_values)
                : merge_terms<false>(keys_, count, layout, columns, values, to_columns, to_values);
    }

    void combine_many(const int32_t* columns, const Sum* values, int count, RowBuffer& out) {
        const ColumnRange range = range_of(columns, count);
        if (range.increasing) {
            copy_bytes(out.columns + out.size, columns, count * sizeof(int32_t));
            copy_bytes(out.values<Sum>() + out.size, values, count * sizeof(Sum));
            out.size += count;
            return;
        }
        const auto [marks, cycles] =
            choose_marks(count, expected_entries(count), range.span() / lanes + 1);
        constexpr int cycles_per_sorted_term = vector_bytes == 32 ? 9 : 18;
        if (count <= most_sorted_terms && cycles_per_sorted_term * count < cycles) {
            const auto layout = KeyLayout::of(range.least, range.span(), count);
            if (count <= 256 || layout.dropped_bits <= 3)
                return combine_sorted(columns, values, count, layout, out);
        }
        const int32_t origin = dense_.origin_for(marks, range.least);
        dense_.prepare(range.greatest - origin + int64_t{1});
        dense_.add_terms(marks, columns, values, count, origin);
        dense_.drain(marks, 0, (range.greatest - origin) / lanes, origin, out);
    }

    void add_to_long_row(int first, int count) {
        LongRow& row = long_row_;
        const int32_t* const columns = terms_.columns + first;
        int32_t least = row.range.least;
        int32_t greatest = row.range.greatest;
        for (int i = 0; i < count; ++i) {
            least = smaller(least, columns[i]);
            greatest = larger(greatest, columns[i]);
        }
        row.range = {least, greatest};
        const int64_t terms = row.terms + count;
        // Marks can be given up part-way but not taken up, so the row is assumed to grow wide.
        const int64_t groups = job_.b.columns / lanes + 1;
        row.marks = std::min(row.marks, choose_marks(terms, expected_entries(terms), groups).marks);
        if (row.terms == 0) row.first_marks = row.marks;
        row.terms = terms;
        dense_.prepare(int64_t{greatest} + 1);
        dense_.add_terms(row.marks, columns, terms_.values + first, count, 0);
    }

    __attribute__((noinline)) void finish_long_row(int first, int count, RowBuffer& out) {
        add_to_long_row(first, count);
        const LongRow row = std::exchange(long_row_, {});
        const int64_t first_group = row.range.least / lanes;
        const int64_t last_group = row.range.greatest / lanes;
        out.reserve(out.size + smaller(row.terms, row.range.span()) + terms_.size);
        dense_.drain(row.marks, first_group, last_group, 0, out);
        if (row.marks != row.first_marks) dense_.clear_marks(first_group, last_group);
    }

    void multiply_grouped(int64_t begin, int64_t end, RowBuffer& out) {
        read_rows(job_.a, begin, end);
        const GroupedRows& b = *job_.grouped;
        for (int64_t row = 0; row < end - begin; ++row) {
            const int64_t first = input_.offsets[row];
            const int64_t last = input_.offsets[row + 1];
            int64_t terms = 0;
            int32_t least = INT32_MAX;
            int32_t greatest = 0;
            for (int64_t entry = first; entry < last; ++entry) {
                const GroupedRows::Row& b_row = b.rows[input_.columns[entry]];
                terms += b_row.count;
                least = smaller(least, b_row.first_group);
                greatest = larger(greatest, b_row.last_group);
            }
            if (terms > 0) {
                const Marks marks = choose_marks(terms, terms / 4, greatest - least + 1).marks;
                const int32_t origin = dense_.origin_for(marks, least * lanes);
                const int64_t groups = greatest - origin / lanes + 1;
                const auto add = marks == Marks::none     ? add_groups<Marks::none, Sum>
                                 : marks == Marks::groups ? add_groups<Marks::groups, Sum>
                                                          : add_groups<Marks::words, Sum>;
                dense_.prepare(groups * lanes);
                add(input_, first, last, b, job_.keep_zeros, origin, dense_);
                out.reserve(out.size + smaller(terms, groups) * lanes);
                dense_.drain(marks, 0, groups - 1, origin, out);
            }
            out.offsets[row + 1] = out.size;
        }
    }

    static constexpr int64_t full_yield = 256;

    const ProductJob& job_;
    const TypedSteps<Sum> steps_;
    RowBuffer input_{sizeof(Sum)};
    DenseRow<Sum> dense_;
    LongRow long_row_;
    int64_t yield_ = full_yield;
    Terms<Sum> terms_;
    alignas(64) int32_t keys_[most_sorted_terms];
};

template <class Sum, class T>
std::unique_ptr<RowMultiplier> make_for(const ProductJob& job) {
    const auto list =
        job.a.index == DType::int32 ? list_terms<Sum, T, int32_t> : list_terms<Sum, T, int64_t>;
    using Result = std::conditional_t<std::is_same_v<T, One>, Sum, T>;
    const TypedSteps<Sum> steps{list, read_values<Sum, T>, finish_rows<Result, Sum>};
    return std::make_unique<Multiplier<Sum>>(job, steps);
}

}  // namespace

std::unique_ptr<RowMultiplier> make_multiplier(const ProductJob& job) {
    if (job.is_pattern) return make_for<float, One>(job);
    return with_ring(job.a.dtype, [&](auto tag) {
        using T = NPS_TYPE(tag);
        if constexpr (vector_bytes > 16 && sizeof(PartOf<T>) > 8) {
            return baseline::make_multiplier(job);
        } else {
            return make_for<SumOf<T>, T>(job);
        }
    });
}

NPS_ISA_END
