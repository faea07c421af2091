// The pattern of A @ B, for columns of any range. A row's columns are sorted in UB. If it has more
// distinct ones than fit, it is read again for each further batch, smallest columns first. An item
// is one core's share of the rows.
#pragma once

#include "kernels/ascend910b/product_rows.h"

namespace nps::scalar {

template <class Index>
class ColumnBatch {
  public:
    // Of the two halves of UB, between which a merge sort moves the columns.
    static constexpr uint32_t kRoom = 80 * 1024 / sizeof(Index);

    __aicore__ ColumnBatch() : ub_(AscendC::TPosition::VECCALC, 0, 2 * kRoom) {}

    // Finds the least distinct columns from `first` on; all of them, if `end()` is `columns` then.
    NPS_DEVICE Fault collect(const ProductRows<Index>& product, Segment entries, int64_t first,
                             int64_t columns) {
        size_ = 0;
        end_ = columns;
        for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
            const Segment factors = product.factors(entry);
            for (int64_t p = factors.begin; p < factors.end; ++p) {
                const Index column = load(product.b_indices, p);
                if (!within(column, columns)) return Fault::bad_index;
                if (size_ == kRoom) make_room();
                if (column >= first && column < end_) ub_.SetValue(half_ + size_++, column);
            }
        }
        sort_distinct();
        return Fault::none;
    }

    NPS_DEVICE uint32_t size() const { return size_; }
    NPS_DEVICE int64_t end() const { return end_; }
    NPS_DEVICE Index operator[](uint32_t i) const { return ub_.GetValue(half_ + i); }

  private:
    NPS_DEVICE void make_room() {
        sort_distinct();
        if (size_ <= kRoom / 2) return;
        size_ = kRoom / 2;
        end_ = (*this)[size_];
    }

    NPS_DEVICE uint32_t end_of_run(uint32_t at) const {
        if (at == size_) return at;
        for (Index last = (*this)[at]; ++at < size_;) {
            const Index next = (*this)[at];
            if (next <= last) break;
            last = next;
        }
        return at;
    }

    // Merges rising runs in pairs, as B's rows usually are such runs, and drops repeats as it goes.
    NPS_DEVICE void sort_distinct() {
        for (uint32_t middle = end_of_run(0); middle < size_; middle = end_of_run(0)) {
            const uint32_t other = kRoom - half_;
            uint32_t out = other;
            for (uint32_t begin = 0; begin < size_; middle = end_of_run(begin)) {
                const uint32_t end = end_of_run(middle);
                out = merge(begin, middle, end, out);
                begin = end;
            }
            half_ = other;
            size_ = out - other;
        }
    }

    NPS_DEVICE uint32_t merge(uint32_t left, uint32_t middle, uint32_t end, uint32_t out) const {
        uint32_t right = middle;
        while (left < middle && right < end) {
            const Index a = (*this)[left], b = (*this)[right];
            ub_.SetValue(out++, smaller(a, b));
            left += a <= b;
            right += b <= a;
        }
        while (left < middle) ub_.SetValue(out++, (*this)[left++]);
        while (right < end) ub_.SetValue(out++, (*this)[right++]);
        return out;
    }

    AscendC::LocalTensor<Index> ub_;
    uint32_t half_ = 0;
    uint32_t size_ = 0;
    int64_t end_ = 0;
};

template <class Index>
struct CountColumns {
    static constexpr const char* name = "spgemm_count";

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<Index> a_indptr,
                                 In<int64_t> offsets, In<Index> sources, In<Index> b_indices,
                                 int64_t rows, int64_t a_entries, int64_t columns,
                                 int64_t most_products, Out<Index> counts) {
        const ProductRows<Index> product = {a_indptr, offsets, sources, b_indices, rows, a_entries};
        const Segment share = product.share(part, parts);
        ColumnBatch<Index> batch;
        const bool is_wanted = load(offsets, a_entries) <= most_products;
        Fault fault = Fault::none;
        for (int64_t row = share.begin; row < share.end; ++row) {
            const Segment entries = load_segment<Index>(a_indptr, row);
            if (fault == Fault::none && !within(entries, a_entries)) fault = Fault::bad_indptr;
            int64_t count = 0;
            for (int64_t first = 0; is_wanted && fault == Fault::none; first = batch.end()) {
                fault = batch.collect(product, entries, first, columns);
                count += batch.size();
                if (batch.end() == columns) break;
            }
            store(counts, row, static_cast<Index>(count));
        }
        return fault;
    }
};

template <class Index>
struct ListColumns {
    static constexpr const char* name = "spgemm_pattern";

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<Index> a_indptr,
                                 In<int64_t> offsets, In<Index> sources, In<Index> b_indices,
                                 int64_t rows, int64_t a_entries, int64_t columns, In<Index> indptr,
                                 Out<Index> indices, int64_t size) {
        const ProductRows<Index> product = {a_indptr, offsets, sources, b_indices, rows, a_entries};
        const Segment share = product.share(part, parts);
        ColumnBatch<Index> batch;
        for (int64_t row = share.begin; row < share.end; ++row) {
            const Segment entries = load_segment<Index>(a_indptr, row);
            Segment left = load_segment<Index>(indptr, row);
            if (!within(entries, a_entries) || !within(left, size)) return Fault::bad_indptr;
            for (int64_t first = 0; first < columns; first = batch.end()) {
                const Fault fault = batch.collect(product, entries, first, columns);
                if (fault != Fault::none) return fault;
                if (batch.size() > left.end - left.begin) return Fault::changed;
                for (uint32_t i = 0; i < batch.size(); ++i) store(indices, left.begin++, batch[i]);
            }
            if (left.begin != left.end) return Fault::changed;
        }
        return Fault::none;
    }
};

}  // namespace nps::scalar
