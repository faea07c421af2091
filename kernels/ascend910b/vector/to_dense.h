// Sparse to dense in any layout, for sorted rows. Scalar code places the entries in a
// zeroed tile in UB while the tile before it is copied out; `out` is written once and never read.
// Each core takes a range of the tiles.
#pragma once

#include "kernels/ascend910b/vector/any_dtype.h"
#include "kernels/ascend910b/vector/staged.h"
#include "kernels/common/structure/tile.h"
#include "kernels/common/values/values.h"

namespace nps::vec {

inline constexpr int32_t kDenseTileBytes = 32 * 1024;
inline constexpr int32_t kMostTileLines = 1024;

// Walks a block of sorted rows from left to right, each from where it last stopped.
template <class Index, class T>
class RowWalker {
  public:
    using Word = typename Words<T>::Word;
    static constexpr int32_t kWords = Words<T>::kCount;

    __aicore__ RowWalker(UnifiedBuffer& ub, In<Index> indptr, int64_t rows, In<Index> indices,
                         In<T> data, int64_t entries, int64_t base, int64_t columns)
        : starts_(ub, indptr),
          indices_(ub, indices),
          data_(ub, reinterpret_cast<In<Word>>(data)),
          cursors_(ub.take<int64_t>(3 * kMostTileLines)),
          all_indices_(indices),
          rows_(rows),
          entries_(entries),
          base_(base),
          columns_(columns) {}

    NPS_DEVICE Fault start(int64_t first_row, int32_t count, int64_t first_column) {
        for (int32_t i = 0; i < count; ++i) {
            const int64_t row = first_row + i;
            Segment rest = {start_of(row), start_of(row + 1)};
            const bool leaves_entries_out =
                (row == 0 && rest.begin != 0) || (row == rows_ - 1 && rest.end != entries_);
            if (!within(rest, entries_) || leaves_entries_out) return Fault::bad_indptr;
            if (first_column > 0)
                rest.begin = first_at_least<Index>(all_indices_, rest, add(first_column, base_));
            cursors_.SetValue(3 * i, rest.begin);
            cursors_.SetValue(3 * i + 1, rest.end);
            cursors_.SetValue(3 * i + 2, first_column);
        }
        return Fault::none;
    }

    // Puts row i's entries in `span` at line[(column - span.begin) * step], summing duplicates.
    NPS_DEVICE Fault place(int32_t i, Segment span, const Tile<Word>& line, int32_t step) {
        if (cursors_.GetValue(3 * i + 2) >= span.end) return Fault::none;
        int64_t at = cursors_.GetValue(3 * i);
        const int64_t end = cursors_.GetValue(3 * i + 1);
        int64_t column = columns_;
        for (; at < end; column = columns_) {
            const Index index = indices_.at(at, entries_);
            column = subtract<int64_t>(index, base_);
            if (column < span.begin || column >= columns_) return Fault::bad_index;
            if (column >= span.end) break;
            T value = value_at(at++);
            if (at < end && indices_.at(at, entries_) == index) {
                Accumulator<T> sum = widen(value);
                while (at < end && indices_.at(at, entries_) == index) {
                    sum = add(sum, widen(value_at(at++)));
                }
                value = narrow<T>(sum);
            }
            const auto words = bit_cast<Words<T>>(value);
            const auto place = static_cast<int32_t>(column - span.begin) * step * kWords;
            for (int32_t k = 0; k < kWords; ++k) line.SetValue(place + k, words.word[k]);
        }
        cursors_.SetValue(3 * i, at);
        cursors_.SetValue(3 * i + 2, column);
        return Fault::none;
    }

  private:
    NPS_DEVICE int64_t start_of(int64_t row) {
        return subtract<int64_t>(starts_.at(row, rows_ + 1), base_);
    }

    NPS_DEVICE T value_at(int64_t entry) {
        Words<T> words;
        for (int32_t k = 0; k < kWords; ++k) {
            words.word[k] = data_.at(entry * kWords + k, entries_ * kWords);
        }
        return bit_cast<T>(words);
    }

    Reader<Index> starts_;
    Reader<Index> indices_;
    Reader<Word> data_;
    // For each row: its next entry, its end, and a bound on its next column.
    Tile<int64_t> cursors_;
    In<Index> all_indices_;
    int64_t rows_;
    int64_t entries_;
    int64_t base_;
    int64_t columns_;
};

// Each core takes a range of tiles, row block by row block. `out` is made of lines `stride` apart,
// which are the matrix's rows if `by_rows` and else its columns; in a tile they are `pitch` apart.
template <class Index, class T>
struct AssembleTiles {
    static constexpr const char* name = "to_dense";
    using Walker = RowWalker<Index, T>;
    using Word = typename Walker::Word;
    static constexpr int32_t kWords = Walker::kWords;

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, In<Index> indptr, int64_t rows,
                                 In<Index> indices, In<T> data, int64_t entries, int64_t base,
                                 int64_t columns, int32_t tile_rows, int32_t tile_columns,
                                 int32_t pitch, bool by_rows, int64_t stride, Out<T> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Walker walker(ub, indptr, rows, indices, data, entries, base, columns);
        Staged<int32_t> tiles(ub, kDenseTileBytes / 4);
        const int64_t across = (columns + tile_columns - 1) / tile_columns;
        const int64_t count = (rows + tile_rows - 1) / tile_rows * across;
        const int64_t first = count * core / cores, last = count * (core + 1) / cores;
        Fault fault = Fault::none;
        for (int64_t number = first; number < last && fault == Fault::none; ++number) {
            const int64_t row = number / across * tile_rows;
            const int64_t column = number % across * tile_columns;
            const auto height = static_cast<int32_t>(smaller<int64_t>(rows - row, tile_rows));
            const auto width =
                static_cast<int32_t>(smaller<int64_t>(columns - column, tile_columns));
            const int32_t lines = by_rows ? height : width;
            const Ints zeroed = tiles.next();
            fill(zeroed, 0, static_cast<int32_t>(lines * pitch * sizeof(T) / 4));
            order<Event::V_S>();
            const Tile<Word> tile = view<Word>(zeroed);
            if (number == first || column == 0) fault = walker.start(row, height, column);
            for (int32_t i = 0; i < height && fault == Fault::none; ++i) {
                fault = walker.place(i, {column, column + width},
                                     tile[i * (by_rows ? pitch : 1) * kWords], by_rows ? 1 : pitch);
            }
            hand_over<Event::S_MTE3, Event::MTE3_V>();
            const Out<T> corner = out + (by_rows ? row * stride + column : column * stride + row);
            copy_lines_out<Word>(reinterpret_cast<Out<Word>>(corner), stride * kWords, tile,
                                 pitch * kWords, lines, (by_rows ? width : height) * kWords);
        }
        return fault;
    }
};

}  // namespace nps::vec
