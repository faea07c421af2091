// A sparse matrix times a vector. The vector unit multiplies a chunk of entries while the next is
// copied in, and sums each aligned group of 64; scalar code adds those and the rest by row. Chunks
// lie at fixed multiples of 64, so the order of a sum does not depend on the number of cores. Cores
// share the rows by their entries.
#pragma once

#include "kernels/ascend910b/vector/floats.h"
#include "kernels/ascend910b/vector/row_shares.h"
#include "kernels/ascend910b/vector/staged.h"

namespace nps::vec {

// The floats of x that UB has room for. The chip cannot gather from global memory, so a longer x is
// read by scalar code, through its cache.
inline constexpr int32_t kMostCachedFloats = 24 * 1024;

template <class Index, class T>
class Terms {
  public:
    using Sum = Accumulator<T>;

    __aicore__ Terms(UnifiedBuffer& ub, In<Index> indices, In<T> data, Segment entries, In<T> x,
                     int64_t columns, bool caches_x)
        : staged_indices_(ub.take<Index>(2 * kChunk)),
          staged_data_(ub.take<Part<T>>(2 * kChunk * kParts<T>)),
          widened_(ub, kChunk),
          mask_(ub, kChunk),
          places_(ub.take<int32_t>(2 * kChunk)),
          cached_(ub.take<float>(kMostCachedFloats)),
          terms_(ub.take<float>(kChunk * kParts<T>)),
          spare_(ub.take<float>(is_complex<T> ? 3 * kChunk : 0)),
          groups_(ub.take<float>(2 * kGroups)),
          indices_(indices),
          data_(data),
          x_(x),
          columns_(columns),
          last_(entries.end),
          end_(entries.begin / kLanes * kLanes),
          caches_x_(caches_x) {
        if (caches_x) cache_x();
        fetch_next();
    }

    // Adds the terms of the next row. False if an index is out of range.
    NPS_DEVICE bool add_up(Segment row, Sum& sum) {
        for (int64_t at = row.begin; at < row.end;) {
            if (at >= end_ && !advance()) return false;
            const auto i = static_cast<int32_t>(at - begin_);
            const bool is_group = i % kLanes == 0 && at + kLanes <= row.end;
            sum =
                add(sum, is_group ? value(groups_, kGroups, i / kLanes) : value(terms_, kChunk, i));
            at += is_group ? kLanes : 1;
        }
        return true;
    }

  private:
    static constexpr int32_t kChunk = 1024;
    static constexpr int32_t kGroups = kChunk / kLanes;

    NPS_DEVICE static Sum value(const Floats& planes, int32_t plane, int32_t i) {
        if constexpr (is_complex<T>) {
            return {planes.GetValue(i), planes.GetValue(plane + i)};
        } else {
            return planes.GetValue(i);
        }
    }

    NPS_DEVICE void cache_x() const {
        const auto count = static_cast<int32_t>(columns_) * kParts<T>;
        if constexpr (is_float16<T>) {
            for (int32_t done = 0; done < count; done += 2 * kChunk) {
                const int32_t part = smaller(count - done, 2 * kChunk);
                copy_in<Part<T>>(staged_data_, parts_of<T>(x_) + done, part);
                order<Event::MTE2_V>();
                cast(cached_[done], staged_data_, AscendC::RoundMode::CAST_NONE, part);
                order<Event::V_MTE2>();
            }
        } else {
            copy_in<float>(cached_, parts_of<T>(x_), count);
        }
    }

    NPS_DEVICE void fetch_next() {
        const auto count = static_cast<int32_t>(smaller<int64_t>(last_ - end_, kChunk));
        stage_ ^= 1;
        if (count == 0) return;
        copy_in<Index>(staged_indices_[stage_ * kChunk], indices_ + end_, count);
        copy_in<Part<T>>(staged_data_[stage_ * kChunk * kParts<T>], parts_of<T>(data_ + end_),
                         count * kParts<T>);
    }

    NPS_DEVICE bool advance() {
        const Tile<Index> indices = staged_indices_[stage_ * kChunk];
        const Tile<Part<T>> data = staged_data_[stage_ * kChunk * kParts<T>];
        begin_ = end_;
        end_ = smaller(begin_ + kChunk, last_);
        const auto count = static_cast<int32_t>(end_ - begin_);
        order<Event::MTE2_S>();
        order<Event::S_MTE2>();
        fetch_next();
        if (!(caches_x_ ? gather_cached(indices, count) : gather_global(indices, count)))
            return false;
        scale(widened_.read(data, count), count);
        for (int32_t part = 0; part < kParts<T>; ++part) {
            AscendC::WholeReduceSum(groups_[part * kGroups], terms_[part * kChunk], kLanes,
                                    count / kLanes, 1, 1, 8);
        }
        order<Event::V_S>();
        return true;
    }

    NPS_DEVICE bool gather_cached(const Tile<Index>& indices, int32_t count) const {
        order<Event::S_V>();
        const Ints columns = narrowed<Index>(indices, places_[kChunk], count);
        const auto most = static_cast<int32_t>(columns_ - 1);
        if (mask_.count_between(columns, 0, most, places_, count) != count) return false;
        times_scalar(places_, columns, 4 * kParts<T>, count);
        for (uint32_t part = 0; part < kParts<T>; ++part) {
            gather(terms_[part * kChunk], cached_, places_, count, 4 * part);
        }
        return true;
    }

    NPS_DEVICE bool gather_global(const Tile<Index>& indices, int32_t count) const {
        for (int32_t i = 0; i < count; ++i) {
            const int64_t column = indices.GetValue(i);
            if (!within(column, columns_)) return false;
            const Sum element = widen(load(x_, column));
            if constexpr (is_complex<T>) {
                terms_.SetValue(i, element.real);
                terms_.SetValue(kChunk + i, element.imag);
            } else {
                terms_.SetValue(i, element);
            }
        }
        order<Event::S_V>();
        return true;
    }

    NPS_DEVICE void scale(const Floats& values, int32_t count) const {
        if constexpr (is_complex<T>) {
            const Floats real = spare_, imag = spare_[kChunk], both_imag = spare_[2 * kChunk];
            const Floats x_real = terms_, x_imag = terms_[kChunk];
            split_planes(real, kChunk, values, 2 * count);
            times(both_imag, imag, x_imag, count);
            times(imag, imag, x_real, count);
            times(x_imag, real, x_imag, count);
            times(x_real, real, x_real, count);
            minus(x_real, x_real, both_imag, count);
            plus(x_imag, x_imag, imag, count);
        } else {
            times(terms_, terms_, values, count);
        }
    }

    Tile<Index> staged_indices_;
    Tile<Part<T>> staged_data_;
    Widened<T> widened_;
    Mask mask_;
    Ints places_;
    Floats cached_;
    Floats terms_;  // a plane for each part
    Floats spare_;
    Floats groups_;
    In<Index> indices_;
    In<T> data_;
    In<T> x_;
    int64_t columns_;
    int64_t last_;
    int64_t begin_ = 0;
    int64_t end_;
    int32_t stage_ = 0;
    bool caches_x_;
};

template <class Index, class T>
struct MultiplyVector {
    static constexpr const char* name = "spmv";
    static constexpr int32_t kRows = 512;
    using Sum = Accumulator<T>;

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<T> data, int64_t size, int64_t columns,
                                 In<T> x, bool caches_x, Out<T> y) {
        const Segment share = RowShares<Index>{indptr, rows, size}.share(core, cores);
        const Segment entries = {load(indptr, share.begin), load(indptr, share.end)};
        if (!within(entries, size)) return Fault::bad_indptr;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Terms<Index, T> terms(ub, indices, data, entries, x, columns, caches_x);
        Reader<Index> starts(ub, indptr);
        const Tile<Part<T>> result = ub.take<Part<T>>(kRows * kParts<T>);
        const Widened<T> widened(ub, kRows);
        const Floats sums = widened.place_for(result);

        Segment row = {0, entries.begin};
        for (int64_t first = share.begin; first < share.end; first += kRows) {
            const auto count = static_cast<int32_t>(smaller<int64_t>(share.end - first, kRows));
            for (int32_t i = 0; i < count; ++i) {
                row = {row.end, starts.at(first + i + 1, share.end + 1)};
                if (!within(row, entries.end)) return Fault::bad_indptr;
                Sum sum = zero<Sum>();
                if (!terms.add_up(row, sum)) return Fault::bad_index;
                put(sums, i, sum);
            }
            order<Event::S_V>();
            widened.write(result, count);
            order<Event::V_MTE3>();
            copy_out<Part<T>>(parts_of<T>(y + first), result, count * kParts<T>);
            order<Event::MTE3_S>();
        }
        return Fault::none;
    }

    NPS_DEVICE static void put(const Floats& sums, int32_t i, Sum sum) {
        if constexpr (is_complex<T>) {
            sums.SetValue(2 * i, sum.real);
            sums.SetValue(2 * i + 1, sum.imag);
        } else {
            sums.SetValue(i, sum);
        }
    }
};

}  // namespace nps::vec
