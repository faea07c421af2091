// Gathers a csr matrix's entries into dense blocks, which come in the order of their first entries.
// Threads share the rows of blocks, and each notes in a table of its own which blocks a row has.

#include <algorithm>
#include <vector>

#include "src/backend/registry.h"
#include "src/cpu/kernels/csr.h"
#include "src/cpu/products/packed.h"
#include "src/primitives/structure/launch.h"

namespace nps {
namespace {

constexpr int64_t steps_per_entry = 8;
constexpr int64_t chunks_per_worker = 16;
constexpr int64_t most_entries_per_chunk = 1 << 21;

template <class Index>
struct Tiling {
    // Calls visit(position, block column, place in the block) for each entry of a row of blocks.
    template <class Visit>
    void visit_entries(int64_t block_row, const Visit& visit) const {
        using Unsigned = std::make_unsigned_t<Index>;
        for (int64_t r = 0; r < tall; ++r) {
            const Segment row = load_segment<Index>(indptr, block_row * tall + r);
            if (!within(row, entries)) raise_if(Fault::bad_indptr);
            for (int64_t p = row.begin; p < row.end; ++p) {
                const int64_t column = load_once(indices, p);
                if (!within(column, columns)) raise_if(Fault::bad_index);
                const int64_t block = Unsigned(column) / Unsigned(wide);
                visit(p, block, (r - block) * wide + column);
            }
        }
    }

    const Index *indptr, *indices;
    int64_t entries, columns, tall, wide;
};

template <class Index>
Index count_blocks(const Tiling<Index> tiling, int64_t block_row, Index* last_row_of) {
    Index count = 0;
    tiling.visit_entries(block_row, [&](int64_t, int64_t block, int64_t) {
        count += std::exchange(last_row_of[block], block_row) != block_row;
    });
    return count;
}

template <class Index, class T>
void fill_blocks(const Tiling<Index> tiling, const T* data, int64_t block_row, Segment room,
                 Index* slot_of, Index* indices, T* blocks) {
    const int64_t area = tiling.tall * tiling.wide;
    std::fill(blocks + room.begin * area, blocks + room.end * area, zero<T>());
    int64_t next = room.begin;
    tiling.visit_entries(block_row, [&](int64_t p, int64_t block, int64_t place) {
        int64_t slot = slot_of[block];
        // The table is never cleared, so it is believed only where the result agrees.
        if (!within(slot - room.begin, next - room.begin) || indices[slot] != block) {
            if (next == room.end) raise_if(Fault::changed);
            slot_of[block] = static_cast<Index>(slot = next++);
            indices[slot] = static_cast<Index>(block);
        }
        blocks[slot * area + place] = add(blocks[slot * area + place], data[p]);
    });
    if (next != room.end) raise_if(Fault::changed);
}

CompressedArrays csr_to_bsr(Device& device, const Array& indptr, const Array& indices,
                            const Array& data, int64_t columns, int64_t tall, int64_t wide) {
    record_kernel("csr_to_bsr");
    const int64_t rows = check_compressed(indptr, indices, data);
    require(tall > 0 && wide > 0 && columns >= wide && rows % tall == 0 && columns % wide == 0,
            "the blocks must tile the matrix");
    require(index_dtype_for(indptr.dtype, std::max(rows, columns)) == indptr.dtype,
            "the indices' dtype must hold the shape");
    const int64_t height = rows / tall, width = columns / wide;
    // Together the tables must not dwarf the matrix.
    const int workers =
        std::min<int64_t>(workers_for(data.size * steps_per_entry), 1 + data.size / width);
    const int64_t chunks = workers * chunks_per_worker + data.size / most_entries_per_chunk;
    Array tables = device.allocate(checked_product(workers, width), indptr.dtype);
    Array counts = device.allocate(height, indptr.dtype);
    return with_index(indptr.dtype, [&](auto index) -> CompressedArrays {
        using Index = NPS_TYPE(index);
        const Tiling<Index> tiling{
            indptr.in<Index>(), indices.in<Index>(), data.size, columns, tall, wide};
        const auto each_row = [&](const auto& body) {
            parallel_chunks(chunks, workers, [&](int64_t k, int worker) {
                for (int64_t i = height * k / chunks; i < height * (k + 1) / chunks; ++i)
                    body(i, tables.out<Index>() + worker * width);
            });
        };
        std::fill_n(tables.out<Index>(), tables.size, -1);
        each_row([&](int64_t i, Index* table) {
            counts.out<Index>()[i] = count_blocks(tiling, i, table);
        });
        const Offsets rooms = size_output(device, counts, indptr.dtype);
        if (rooms.total > data.size) raise_if(Fault::bad_indptr);
        Array block_columns = device.allocate(rooms.total, indptr.dtype);
        Array blocks =
            device.allocate(checked_product(checked_product(rooms.total, tall), wide), data.dtype);
        with_summed(data.dtype, [&](auto value) {
            using T = NPS_TYPE(value);
            each_row([&](int64_t i, Index* table) {
                fill_blocks(tiling, data.in<T>(), i,
                            load_segment<Index>(rooms.indptr.in<Index>(), i), table,
                            block_columns.out<Index>(), blocks.out<T>());
            });
        });
        return {rooms.indptr, block_columns, blocks};
    });
}

}  // namespace

NPS_PRIMITIVE(csr_to_bsr);

}  // namespace nps
