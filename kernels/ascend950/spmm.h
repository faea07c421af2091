// A sparse matrix times a dense one. A task is one span of the matrix's steps in one band of x's
// columns, and a warp takes it. Its lanes spread first across the columns, then along a row's
// entries, then over rows. Partial sums meet in a fixed tree of shuffles.
//
// A row belongs to the span in which it ends. A long one is instead summed in pieces, one for each
// span that it touches, and a second kernel adds those. A Folding may put a mean or an extreme in
// the place of each sum. With `Wins`, the entry that gave an extreme travels beside it.
#pragma once

#include "kernels/ascend950/warp_rows.h"
#include "kernels/common/fused/folding.h"

namespace nps::dense_product {

// A row with more entries than this for each of its lanes is left to the whole warp.
inline constexpr int32_t kMostPerLane = 16;

inline constexpr int32_t kColumnsPerLane = 4;

// `size` neighbouring lanes that work on one row, in `across` columns; both are powers of two.
struct Team {
    int32_t across;
    int32_t size;

    NPS_DEVICE int32_t member() const { return lane_rank() & (size - 1); }
    NPS_DEVICE int32_t leader() const { return lane_rank() - member(); }
    NPS_DEVICE int32_t column() const { return lane_rank() & (across - 1); }
    NPS_DEVICE int32_t part() const { return member() / across; }
    NPS_DEVICE int32_t parts() const { return size / across; }

    template <class Sum>
    NPS_DEVICE Sum total(Sum sum, Folding folding) const {
        for (int32_t distance = across; distance < size; distance *= 2) {
            sum = folding.join(sum, from_lane(sum, lane_rank() ^ distance));
        }
        return sum;
    }

    template <class Sum, class Index>
    NPS_DEVICE Winner<Sum, Index> best(Winner<Sum, Index> own, Folding folding) const {
        for (int32_t distance = across; distance < size; distance *= 2) {
            const int32_t lane = lane_rank() ^ distance;
            own = folding.choose(own, {from_lane(own.term, lane), from_lane(own.entry, lane)});
        }
        return own;
    }
};

template <class Index, class T, bool Wins>
struct Band {
    using Sum = Accumulator<T>;

    In<Index> indices;
    In<T> data;
    Index no_entry;  // their number
    int64_t columns;
    In<T> x;        // from the band's first column on
    int64_t start;  // the band's first column
    int64_t width;
    int32_t size;
    Folding folding;
    Out<uint32_t> fault;

    // The whole warp calls this together. Each team puts the product of its entries with the band
    // in the row that starts at out[first], unless `first` is negative.
    template <class Result, bool IsWholeRow = true>
    NPS_DEVICE void multiply_into(Out<Result> out, Out<Index> winners, int64_t first,
                                  Segment entries, Team team) const {
        Winner<Sum, Index> sums[kColumnsPerLane];
        for (Winner<Sum, Index>& sum : sums) sum = {folding.start<Sum>(), no_entry};
        // Each entry is loaded once, and passed to the lanes of the other columns.
        const bool passes = team.across > 1;
        const int32_t length = static_cast<int32_t>(entries.end - entries.begin);
        const int32_t longest = passes ? asc_reduce_max(length) : length;
        for (int32_t done = 0; done < longest; done += team.size) {
            const int64_t p = entries.begin + done + team.member();
            const Index own_index = p < entries.end ? checked(load(indices, p)) : -1;
            const Sum own_value = p < entries.end ? widen(load(data, p)) : zero<Sum>();
            for (int32_t k = 0; k < team.size && done + k < longest; k += team.parts()) {
                const int32_t lane = team.leader() + k + team.part();
                const Index index = passes ? from_lane(own_index, lane) : own_index;
                const Sum value = passes ? from_lane(own_value, lane) : own_value;
                for (int32_t c = 0; c < kColumnsPerLane; ++c) {
                    const int32_t j = team.column() + c * team.across;
                    if (index < 0 || j >= size) break;
                    const Sum term = multiply(value, widen(load(x, index * width + j)));
                    if constexpr (Wins) {
                        const auto entry =
                            static_cast<Index>(entries.begin + done + k + team.part());
                        sums[c] = folding.choose(sums[c], {term, entry});
                    } else {
                        sums[c].term = folding.join(sums[c].term, term);
                    }
                }
            }
        }
        for (int32_t c = 0; c < kColumnsPerLane && c * team.across < size; ++c) {
            if constexpr (Wins) sums[c] = team.best(sums[c], folding);
            const Sum sum = Wins ? sums[c].term : team.total(sums[c].term, folding);
            const int32_t j = team.column() + c * team.across;
            if (first < 0 || j >= size || team.part() != 0) continue;
            store(out, first + start + j,
                  narrow<Result>(IsWholeRow ? folding.finish(sum, length) : sum));
            if constexpr (Wins) store(winners, first + start + j, sums[c].entry);
        }
    }

    NPS_DEVICE Index checked(Index index) const {
        if (within(index, columns)) return index;
        report(fault, Fault::bad_index);
        return -1;
    }
};

// Two long rows can meet in a span: one that holds its first step, and one that starts later. Each
// has a line of sums.
NPS_DEVICE int64_t line_of_sums(int64_t first_step, int64_t span, int64_t span_size) {
    return 2 * span + (first_step > span * span_size);
}

// The entries of each team's row, if that is before `end`; none for a broken one.
template <class Index>
NPS_DEVICE Segment entries_of(In<Index> indptr, int64_t row, int64_t end, int64_t entries,
                              Team team, Out<uint32_t> fault) {
    const bool loads = row < end && (team.across == 1 || team.member() == 0);
    Segment segment = loads ? load_segment<Index>(indptr, row) : Segment{0, 0};
    if (!within(segment, entries)) {
        report(fault, Fault::bad_indptr);
        segment = {0, 0};
    }
    return team.across == 1 ? segment : from_lane(segment, team.leader());
}

// A row is long if it has more than `longest` entries, which is at least `span_size`. `closed` gets
// for each span the long row that ends in it, or -1.
template <class Index, class T, bool Wins>
NPS_THREADS void sum_spans(In<Index> indptr, int64_t rows, In<Index> indices, In<T> data,
                           int64_t entries, int64_t columns, In<T> x, int64_t width, int32_t across,
                           int32_t team_size, int64_t span_size, int64_t longest, int32_t folding,
                           Out<T> y, Out<Accumulator<T>> sums, Out<int64_t> closed,
                           Out<Index> winners, Out<Index> sum_winners, Out<uint32_t> fault) {
    const IndptrRows matrix = {
        {reinterpret_cast<In<uint8_t>>(indptr), sizeof(Index) == 8}, rows, entries};
    const Team team = {across, team_size}, warp = {across, kWarpSize};
    const int32_t teams = kWarpSize / team_size, band_size = kColumnsPerLane * across;
    const int64_t steps = rows + entries, bands = (width + band_size - 1) / band_size;
    for (int64_t task = warp_in_grid(); task / bands * span_size < steps; task += warps_in_grid()) {
        const int64_t span = task / bands, j = task % bands * band_size;
        const int32_t size = static_cast<int32_t>(smaller<int64_t>(band_size, width - j));
        const Band<Index, T, Wins> band = {
            indices,          data, static_cast<Index>(entries), columns, x + j, j, width, size,
            Folding(folding), fault};
        const Cut from = cut_before(matrix, span * span_size);
        const Cut to = cut_before(matrix, smaller((span + 1) * span_size, steps));

        for (int64_t first = from.row; first < to.row; first += teams) {
            const int64_t row = first + lane_rank() / team_size;
            const Segment own = entries_of<Index>(indptr, row, to.row, entries, team, fault);
            const int64_t length = own.end - own.begin;
            const bool is_long = length > longest;
            const bool needs_warp = !is_long && teams > 1 && length > kMostPerLane * team.parts();
            const bool waits = row >= to.row || is_long || needs_warp;
            band.template multiply_into<T>(y, winners, waits ? -1 : row * width,
                                           waits ? Segment{0, 0} : own, team);
            if (teams == 1) continue;
            for (uint32_t left = asc_ballot(needs_warp && team.member() == 0); left != 0;
                 left &= left - 1) {
                const int32_t lane = first_lane(left);
                band.template multiply_into<T>(y, winners, (first + lane / team_size) * width,
                                               from_lane(own, lane), warp);
            }
        }
        if (entries <= longest) continue;

        int64_t closed_row = -1;
        for (int32_t side = 0; side <= (from.row < to.row); ++side) {
            const int64_t row = side == 0 ? from.row : to.row;
            // One lane reads the row, so that all agree on it even while the host edits it.
            const Segment whole =
                entries_of<Index>(indptr, row, rows, entries, {kWarpSize, kWarpSize}, fault);
            if (whole.end - whole.begin <= longest) continue;
            if (row < to.row) closed_row = row;
            const int64_t begin = larger(whole.begin, from.entry);
            const int64_t line = line_of_sums(whole.begin + row, span, span_size);
            band.template multiply_into<Accumulator<T>, false>(
                sums, sum_winners, line * width,
                {begin, larger(begin, smaller(whole.end, to.entry))}, warp);
        }
        if (j == 0 && lane_rank() == 0) store(closed, span, closed_row);
    }
}

template <class Index, class T, bool Wins>
NPS_ENTRY void all_rows(uint32_t threads, In<Index> indptr, int64_t rows, In<Index> indices,
                        In<T> data, int64_t entries, int64_t columns, In<T> x, int64_t width,
                        int32_t across, int32_t team_size, int64_t span_size, int64_t longest,
                        int32_t folding, Out<T> y, Out<Accumulator<T>> sums, Out<int64_t> closed,
                        Out<Index> winners, Out<Index> sum_winners, Out<uint32_t> fault) {
    asc_vf_call<sum_spans<Index, T, Wins>>(dim3(threads), indptr, rows, indices, data, entries,
                                           columns, x, width, across, team_size, span_size, longest,
                                           folding, y, sums, closed, winners, sum_winners, fault);
}

// A task is `across` columns of the long row, if any, that ends in one span.
template <class Index, class T, bool Wins>
NPS_THREADS void add_pieces(In<uint8_t> indptr, bool is_wide, int64_t width, int32_t across,
                            int64_t spans, int64_t span_size, In<Accumulator<T>> sums,
                            In<int64_t> closed, int32_t code, Out<T> y, In<Index> sum_winners,
                            Out<Index> winners) {
    const Folding folding(code);
    const Team warp = {across, kWarpSize};
    const int64_t per_row = (width + across - 1) / across;
    for (int64_t task = warp_in_grid(); task < spans * per_row; task += warps_in_grid()) {
        const int64_t last = task / per_row, j = task % per_row * across + warp.column();
        const int64_t row = load_for_warp<int64_t>(closed, last);
        if (row < 0) continue;
        const int64_t begin = AnyIndices{indptr, is_wide}.at(row);
        const int64_t length = subtract(AnyIndices{indptr, is_wide}.at(row + 1), begin);
        const int64_t first_step = smaller(larger<int64_t>(begin, 0), spans * span_size) + row;
        Winner<Accumulator<T>, int64_t> sum = {folding.start<Accumulator<T>>(), INT64_MAX};
        for (int64_t span = first_step / span_size + warp.part(); span <= last && j < width;
             span += warp.parts()) {
            const int64_t at = line_of_sums(first_step, span, span_size) * width + j;
            if constexpr (Wins) {
                sum = folding.choose(sum, {load(sums, at), load(sum_winners, at)});
            } else {
                sum.term = folding.join(sum.term, load(sums, at));
            }
        }
        if constexpr (Wins) sum = warp.best(sum, folding);
        const Accumulator<T> whole = Wins ? sum.term : warp.total(sum.term, folding);
        if (j >= width || warp.part() != 0) continue;
        store(y, row * width + j, narrow<T>(folding.finish(whole, length)));
        if constexpr (Wins) store(winners, row * width + j, static_cast<Index>(sum.entry));
    }
}

template <class Index, class T, bool Wins>
NPS_ENTRY void long_rows(uint32_t threads, In<uint8_t> indptr, bool is_wide, int64_t width,
                         int32_t across, int64_t spans, int64_t span_size, In<Accumulator<T>> sums,
                         In<int64_t> closed, int32_t folding, Out<T> y, In<Index> sum_winners,
                         Out<Index> winners) {
    asc_vf_call<add_pieces<Index, T, Wins>>(dim3(threads), indptr, is_wide, width, across, spans,
                                            span_size, sums, closed, folding, y, sum_winners,
                                            winners);
}

}  // namespace nps::dense_product
