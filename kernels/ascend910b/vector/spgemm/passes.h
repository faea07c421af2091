// The kernels of A @ B, for int32 operands of at most 2^30 columns. An item is a core.
#pragma once

#include "kernels/ascend910b/vector/drop_zeros.h"
#include "kernels/ascend910b/vector/spgemm/pieces.h"

namespace nps::vec {

struct CountColumns {
    static constexpr const char* name = "spgemm_count";

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<int32_t> a_indptr,
                                 In<int64_t> offsets, In<int32_t> sources, In<int32_t> b_indices,
                                 int64_t rows, int64_t a_entries, int32_t columns,
                                 int64_t most_products, Out<int32_t> counts) {
        const ProductRows<int32_t> plan = {a_indptr, offsets, sources, b_indices, rows, a_entries};
        const Segment share = plan.share(part, parts);
        if (share.begin == share.end) return Fault::none;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        Writer<int32_t> lengths(ub, counts + share.begin);
        Pieces<0> pieces(ub, {plan, columns, nullptr, nullptr}, share);
        if (load(offsets, a_entries) > most_products) {
            for (int64_t row = share.begin; row < share.end; ++row) lengths.put(0);
        } else {
            while (pieces.advance()) pieces.measure_rows(lengths);
        }
        lengths.flush();
        return pieces.fault();
    }
};

enum class IndexUse : int32_t { write_int32, write_int64, compare };
enum class ValueType : int32_t { float32, float16, bfloat16 };

// Compares the rows' lengths with those in an indptr.
class LengthCheck {
  public:
    __aicore__ LengthCheck(UnifiedBuffer& ub, In<int32_t> indptr, Segment rows)
        : indptr_(ub, indptr), rows_(rows) {}

    NPS_DEVICE void put(int32_t length) {
        const int64_t first = indptr_.at(rows_.begin++, rows_.end + 1);
        agrees_ &= indptr_.at(rows_.begin, rows_.end + 1) - first == length;
    }

    NPS_DEVICE bool agrees() const { return agrees_; }

  private:
    Reader<int32_t> indptr_;
    Segment rows_;
    bool agrees_ = true;
};

// Pieces leave through the pool's spare tiles, the columns through the first two and the values
// through the others, while the next piece is collected. `zeros` gets each core's number of them.
template <int32_t kPlanes>
struct Fill {
    static constexpr const char* name = kPlanes == 0 ? "spgemm_pattern" : "spgemm_values";

    NPS_DEVICE static Fault body(int64_t part, int64_t parts, In<int32_t> a_indptr,
                                 In<int64_t> offsets, In<int32_t> sources, In<int32_t> b_indices,
                                 int64_t rows, int64_t a_entries, int32_t columns,
                                 In<int32_t> indptr, int64_t size, IndexUse use,
                                 Out<int32_t> indices, In<float> a_data, In<float> b_data,
                                 ValueType type, Out<float> data, Out<int64_t> zeros) {
        const ProductRows<int32_t> plan = {a_indptr, offsets, sources, b_indices, rows, a_entries};
        const Segment share = plan.share(part, parts);
        if (share.begin == share.end) return Fault::none;
        Segment left = {load(indptr, share.begin), load(indptr, share.end)};
        if (!within(left, size)) return Fault::bad_indptr;
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        LengthCheck lengths(ub, indptr, share);
        Pieces<kPlanes> pieces(ub, {plan, columns, a_data, b_data}, share);
        const Pool<kPlanes>& pool = pieces.pool();

        int64_t cancelled = 0;
        while (pieces.advance()) {
            const int64_t past = left.begin + pool.size();
            if (past > left.end) return Fault::changed;
            if (pieces.ends_batch() && past != load(indptr, pieces.batch().end)) {
                return Fault::changed;
            }
            if (use == IndexUse::compare) pieces.measure_rows(lengths);
            if (pool.size() == 0) continue;
            if constexpr (kPlanes > 0) cancelled += send_values(pool, type, data, left.begin);
            if (!send_columns(pieces, use, indices, left.begin)) return Fault::changed;
            left.begin = past;
        }
        if constexpr (kPlanes > 0) store(zeros, part, cancelled);
        return lengths.agrees() ? pieces.fault() : Fault::changed;
    }

    // Returns false if they were to be compared, and differ.
    NPS_DEVICE static bool send_columns(const Pieces<kPlanes>& pieces, IndexUse use,
                                        Out<int32_t> indices, int64_t first) {
        const Pool<kPlanes>& pool = pieces.pool();
        const int32_t count = pool.size();
        const Ints staged = pool.spare(0);
        if (use == IndexUse::write_int32) {
            pieces.copy_columns(staged);
            send(indices + first, staged, count);
            return true;
        }
        pieces.copy_columns(pool.scratch());
        if (use == IndexUse::write_int64) {
            cast(view<int64_t>(staged), pool.scratch(), AscendC::RoundMode::CAST_NONE, count);
            send(indices + 2 * first, staged, 2 * count);
            return true;
        }
        order<Event::V_MTE2>();
        copy_in<int32_t>(staged, indices + first, count);
        order<Event::MTE2_V>();
        pool.mask().mark_equal(staged, pool.scratch(), count);
        return pool.mask().compress(pool.scratch(), staged, count) == count;
    }

    // Returns how many are zero.
    NPS_DEVICE static int32_t send_values(const Pool<kPlanes>& pool, ValueType type,
                                          Out<float> data, int64_t first) {
        const int32_t count = pool.size();
        const Floats staged = view<float>(pool.spare(2));
        const Ints bits = view<int32_t>(pool.sums(0));
        if constexpr (kPlanes == 2) {
            interleave(staged, pool);
            send(data + 2 * first, staged, 2 * count);
            const Tile<uint16_t> either = view<uint16_t>(bits);
            AscendC::Or(either, either, view<uint16_t>(pool.sums(1)), 2 * count);
            AscendC::PipeBarrier<PIPE_V>();
        } else if (type == ValueType::float32) {
            copy(view<int32_t>(staged), bits, count);
            send(data + first, staged, count);
        } else {
            if (type == ValueType::float16) {
                round_sums(view<half>(staged), pool.sums(0), count);
            } else {
                round_sums(view<bfloat16_t>(staged), pool.sums(0), count);
            }
            send(reinterpret_cast<Out<uint16_t>>(data) + first, view<uint16_t>(staged), count);
        }
        mark_zeros(pool.mask(), bits, pool.scratch(), count);
        return pool.mask().compress(pool.scratch(), bits, count);
    }

    // Leaves the rounded values in `sums` too.
    template <class Narrow>
    NPS_DEVICE static void round_sums(const Tile<Narrow>& to, const Floats& sums, int32_t count) {
        cast(to, sums, AscendC::RoundMode::CAST_RINT, count);
        cast(sums, to, AscendC::RoundMode::CAST_NONE, count);
    }

    NPS_DEVICE static void interleave(const Floats& to, const Pool<kPlanes>& pool) {
        constexpr int32_t kRoom = Pool<kPlanes>::kRoom;
        const Ints element = pool.scratch(), plane = pool.spare(0);
        const int32_t floats = 2 * pool.size(), most = smaller(floats, kRoom);
        shift_right(element, pool.places(), 3, most);
        shift_left(element, element, 2, most);
        bit_field(plane, pool.places(), 2, 1, most);
        times_scalar(plane, plane, 4 * Pool<kPlanes>::kPitch, most);
        plus(element, element, plane, most);
        for (int32_t done = 0; done < floats; done += kRoom) {
            gather(to[done], pool.sums(0), element, smaller(floats - done, kRoom), 2 * done);
        }
    }

    template <class T>
    NPS_DEVICE static void send(Out<T> to, const Tile<T>& from, int32_t count) {
        order<Event::V_MTE3>();
        copy_out<T>(to, from, count);
    }
};

}  // namespace nps::vec
