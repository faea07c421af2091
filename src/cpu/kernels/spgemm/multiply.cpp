// One thread's range of the rows of A @ B. Each row is summed by sorting its terms, in a dense row,
// or by groups of B's columns, whichever is expected to be quickest. Rows whose columns are known
// (a plan's, a mask's, or all) are added up in place.
#include "src/cpu/kernels/spgemm/multiplier.h"

#include "src/backend/dispatch.h"
#include "src/cpu/kernels/copy.h"
#include "src/cpu/kernels/spgemm/finish.h"
#include "src/cpu/kernels/spgemm/groups.h"
#include "src/cpu/kernels/spgemm/masked_row.h"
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
    void (*add_matches)(const ProductJob&, const Match*, int count, Sum*);
    void (*read_values)(const Csr&, int64_t first, int64_t count, Sum*);
    void (*finish_rows)(RowBuffer&, Zeros);
};

template <class Sum>
class Multiplier final : public RowMultiplier {
  public:
    Multiplier(const ProductJob& job, TypedSteps<Sum> steps)
        : job_(job),
          steps_(steps),
          dense_(larger(job.b.columns, job.mask.columns), job.keep_zeros) {}

    void multiply(int64_t begin, int64_t end, RowBuffer& out) override {
        start_rows(end - begin, out);
        if constexpr (can_group<Sum>) {
            if (job_.grouped) {
                multiply_grouped(begin, end, out);
                return steps_.finish_rows(out, job_.keep_zeros ? Zeros::kept : Zeros::gone);
            }
        }
        sum_rows(begin, end, out);
        steps_.finish_rows(out, job_.keep_zeros ? Zeros::kept : Zeros::dropped);
    }

    void fill(int64_t begin, int64_t end, RowBuffer& out) override {
        dense_.prepare(job_.b.columns);
        add_rows(begin, end, dense_.template view_from<1>(0).sums, 0, &out);
        steps_.finish_rows(out, Zeros::kept);
    }

    void multiply_inside(int64_t begin, int64_t end, RowBuffer& out) override {
        start_rows(end - begin, out);
        if (!finder_) {
            finder_ = std::make_unique<MatchFinder>(job_, [this](const Match* matches, int count) {
                dense_.prepare(job_.mask.columns);
                steps_.add_matches(job_, matches, count, dense_.template view_from<1>(0).sums);
            });
        }
        input_.read_offsets(job_.a, begin, end);
        mask_.read_pattern(job_.mask, begin, end);
        for (int64_t row = 0; row < end - begin; ++row) {
            const int32_t* const columns = mask_.columns + mask_.offsets[row];
            const int64_t count = mask_.offsets[row + 1] - mask_.offsets[row];
            const Segment entries{input_.offsets[row], input_.offsets[row + 1]};
            if (count > 0 && finder_->find(entries, columns, count))
                dense_.take_nonzeros(columns, count, out);
            out.offsets[row + 1] = out.size;
        }
        steps_.finish_rows(out, Zeros::gone);
    }

    void multiply_densely(int64_t begin, int64_t end, RowBuffer& out) override {
        const int64_t size = (end - begin) * job_.b.columns;
        out.size = 0;
        out.reserve(size);
        out.size = size;
        // A row's last group may reach into what follows, and adds zeros there.
        std::memset(out.values<char>(), 0, (size + lanes) * sizeof(Sum));
        add_rows(begin, end, out.values<Sum>(), job_.b.columns, nullptr);
        steps_.finish_rows(out, Zeros::kept);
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

    static void start_rows(int64_t rows, RowBuffer& out) {
        out.size = 0;
        out.reserve(0);
        out.offsets.resize(rows + 1);
        out.offsets[0] = 0;
    }

    void sum_rows(int64_t begin, int64_t end, RowBuffer& out) {
        int64_t entries_before = 0;
        int64_t terms_since = 0;
        const auto short_keys = KeyLayout::of(0, job_.b.columns, most_terms_always_sorted);
        const int longest_short = short_keys.dropped_bits == 0 ? network::lanes : 0;
        const auto start_batch = [&] {
            if (terms_since >= batch_terms) {
                note_yield(terms_since, out.size - entries_before);
                entries_before = out.size;
                terms_since = 0;
            }
            out.reserve(out.size + terms_.size);
        };
        // Short rows wait, to be sorted together.
        int32_t bounds[MergePlan::most_short_rows + 1];
        int waiting = 0;
        int64_t* ends = out.offsets.data() + 1;
        const auto finish_waiting = [&]() __attribute__((always_inline)) {
            if (waiting > 0) plan_.add_short_rows(terms_.columns, bounds, waiting, ends, out);
            ends += std::exchange(waiting, 0);
        };
        const auto finish_row = [&](int64_t, int first, int count) __attribute__((always_inline)) {
            terms_since += long_row_.terms + count;
            if (long_row_.terms == 0 && count <= longest_short) {
                if ((count | waiting) == 0) {
                    *ends++ = out.size;
                    return;
                }
                bounds[waiting] = first;
                bounds[++waiting] = first + count;
                if (waiting == MergePlan::most_short_rows) finish_waiting();
                return;
            }
            finish_waiting();
            if (long_row_.terms > 0) {
                finish_long_row(first, count, out);
            } else {
                combine_terms(first, count, short_keys, out);
            }
            *ends++ = out.size;
        };
        const auto end_batch = [&]() __attribute__((always_inline)) {
            finish_waiting();
            carry_out_plan(out);
        };
        stream_terms(begin, end, start_batch, finish_row, end_batch,
                     [&](int first, int count) { add_to_long_row(first, count); });
    }

    // Adds each row's terms at their own columns, `pitch` further on than the row before. If there
    // is a pattern, the row is then moved from the dense row to that.
    void add_rows(int64_t begin, int64_t end, Sum* sums, int64_t pitch, RowBuffer* pattern) {
        DenseView<Sum> view{sums};
        const auto next_row = [&](int64_t row) {
            view.sums += pitch;
            if (!pattern) return;
            const int64_t first = pattern->offsets[row];
            dense_.take(pattern->columns + first, pattern->offsets[row + 1] - first,
                        pattern->values<Sum>() + first);
        };
        if constexpr (can_group<Sum>) {
            if (job_.grouped) {
                read_rows(job_.a, begin, end);
                for (int64_t row = 0; row < end - begin; ++row) {
                    add_groups<Marks::none>(input_, input_.offsets[row], input_.offsets[row + 1],
                                            *job_.grouped, false, view);
                    next_row(row);
                }
                return;
            }
        }
        const auto add = [&](int first, int count) {
            view.template add_terms<Marks::none>(terms_.columns + first, terms_.values + first,
                                                 count);
        };
        const auto finish_row = [&](int64_t row, int first, int count) {
            add(first, count);
            next_row(row);
        };
        stream_terms(begin, end, [] {}, finish_row, [] {}, add);
    }

    // Recent rows predict how many entries a row's terms make. That affects speed, never a result.
    void note_yield(int64_t terms, int64_t entries) {
        yield_ = (yield_ + entries * full_yield / terms) / 2;
        plan_.expect_repeats(yield_ < full_yield * 63 / 64);
    }

    int64_t expected_entries(int64_t terms) const { return terms * yield_ / full_yield; }

    // Hands each row's terms to `finish_row`, except that a long row's first go to `spill`.
    template <class StartBatch, class FinishRow, class EndBatch, class Spill>
    NPS_DEVICE void stream_terms(int64_t begin, int64_t end, StartBatch start_batch,
                                 FinishRow finish_row, EndBatch end_batch, Spill spill) {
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
            end_batch();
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

    // Gives the planned entries, which are the last in `out`, their values.
    NPS_DEVICE void carry_out_plan(RowBuffer& out) {
        if (plan_.entries() == 0) return;
        plan_.add_up(terms_.values, out.values<Sum>() + out.size - plan_.entries());
        plan_.clear();
    }

    // Takes a row as the stencil if the terms after it have its shape.
    NPS_DEVICE bool learn_stencil(int first, int count) {
        const int32_t* const columns = terms_.columns + first;
        if (count <= network::lanes || first + 2 * count > terms_.size ||
            !are_shifted(columns, columns + count, count))
            return false;
        const ColumnRange range = range_of(columns, count);
        const auto layout = KeyLayout::of(range.least, range.span(), count);
        if (range.increasing || !layout.can_sort(count)) return false;
        stencil_.learn(columns, count, layout);
        return true;
    }

    __attribute__((noinline)) void combine_terms(int first, int count, KeyLayout short_keys,
                                                 RowBuffer& out) {
        const int32_t* const columns = terms_.columns + first;
        const Sum* const values = terms_.values + first;
        if (stencil_.fits(columns, count) || learn_stencil(first, count)) {
            carry_out_plan(out);
            return stencil_.apply(columns, values, out);
        }
        const auto sort = [&](KeyLayout layout) {
            out.size += plan_.add_row(terms_.columns, first, count, layout, out.columns + out.size);
        };
        if (count <= most_terms_always_sorted) return sort(short_keys);

        const ColumnRange range = range_of(columns, count);
        const auto layout = KeyLayout::of(range.least, range.span(), count);
        const int64_t expected = expected_entries(count);
        const auto [marks, cycles] = choose_marks<lanes>(count, expected, range.span());
        const int cycles_to_sort = (vector_bytes == 32 ? 1 : 2) * (count > 96 ? 9 : 6) * count;
        if (!range.increasing && cycles_to_sort < cycles && layout.can_sort(count))
            return sort(layout);

        carry_out_plan(out);
        if (range.increasing) {
            copy_bytes(out.columns + out.size, columns, count * sizeof(int32_t));
            copy_bytes(out.values<Sum>() + out.size, values, count * sizeof(Sum));
            out.size += count;
            return;
        }
        const int32_t origin = dense_.template origin_for<1>(marks, range.least);
        dense_.prepare(range.greatest - origin + int64_t{1});
        dense_.add_terms(marks, columns, values, count, origin);
        dense_.template drain<1>(marks, 0, range.greatest - origin, expected, origin, out);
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
        row.marks = std::min(
            row.marks, choose_marks<lanes>(terms, expected_entries(terms), job_.b.columns).marks);
        if (row.terms == 0) row.first_marks = row.marks;
        row.terms = terms;
        dense_.prepare(int64_t{greatest} + 1);
        dense_.add_terms(row.marks, columns, terms_.values + first, count, 0);
    }

    __attribute__((noinline)) void finish_long_row(int first, int count, RowBuffer& out) {
        add_to_long_row(first, count);
        const LongRow row = std::exchange(long_row_, {});
        const ColumnRange& range = row.range;
        out.reserve(out.size + smaller(row.terms, range.span()) + terms_.size);
        dense_.template drain<1>(row.marks, range.least, range.greatest,
                                 expected_entries(row.terms), 0, out);
        if (row.marks != row.first_marks) dense_.clear_marks(range.least, range.greatest);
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
                const Marks marks = choose_marks<1>(terms, terms / 4, greatest - least + 1).marks;
                const int32_t origin = dense_.template origin_for<lanes>(marks, least * lanes);
                const int64_t groups = greatest - origin / lanes + 1;
                const auto add = marks == Marks::none    ? add_groups<Marks::none, Sum>
                                 : marks == Marks::cells ? add_groups<Marks::cells, Sum>
                                                         : add_groups<Marks::words, Sum>;
                dense_.prepare(groups * lanes);
                add(input_, first, last, b, job_.keep_zeros,
                    dense_.template view_from<lanes>(origin));
                out.reserve(out.size + smaller(terms, groups) * lanes);
                dense_.template drain<lanes>(marks, 0, groups * lanes - 1, terms / 4, origin, out);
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
    MergePlan plan_;
    RowStencil stencil_;
    RowBuffer mask_{0};
    std::unique_ptr<MatchFinder> finder_;
};

template <class Sum, class T>
std::unique_ptr<RowMultiplier> make_for(const ProductJob& job) {
    const bool is_narrow = job.a.index == DType::int32;
    using Result = std::conditional_t<std::is_same_v<T, One>, Sum, T>;
    const TypedSteps<Sum> steps{
        is_narrow ? list_terms<Sum, T, int32_t> : list_terms<Sum, T, int64_t>,
        is_narrow ? add_matches<Sum, T, int32_t> : add_matches<Sum, T, int64_t>,
        read_values<Sum, T>, finish_rows<Result, Sum>};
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
