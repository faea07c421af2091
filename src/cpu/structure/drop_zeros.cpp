// Drops zeros within a matrix's own arrays; what lies past the new end stays as it was. Threads
// take a round of stretches at a time, and squeeze each into a buffer that stays in cache. By the
// next round its place is known and has been read, so it goes there.

#include <algorithm>
#include <cstring>
#include <vector>

#include "src/backend/registry.h"
#include "src/cpu/products/packed.h"
#include "src/cpu/structure/stretches.h"
#include "src/primitives/compressed.h"

namespace nps {
namespace {

constexpr int64_t run = 64;

struct Buffer {
    Array indices, data;
    Array before;  // for each entry of the stretch, and its end, how many earlier ones are kept
};

template <class T>
NPS_DEVICE int64_t count_zeros(const T* values) {
    int64_t zeros = 0;
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
        typedef T Vector __attribute__((vector_size(16), aligned(sizeof(T))));
        constexpr int lanes = sizeof(Vector) / sizeof(T);
        auto found = Vector{} != Vector{};
        for (int k = 0; k < run / lanes; ++k)
            found += reinterpret_cast<const Vector*>(values)[k] == Vector{};
        for (int lane = 0; lane < lanes; ++lane) zeros -= found[lane];
    } else {
        for (int k = 0; k < run; ++k) zeros += is_zero(values[k]);
    }
    return zeros;
}

// With no walk over rows and no branch on a value, so that neither can be mispredicted.
template <class Index, class T>
int64_t squeeze(const Index* indices, const T* data, int64_t size, Buffer& buffer) {
    Index* __restrict const to_indices = buffer.indices.out<Index>();
    Index* __restrict const before = buffer.before.out<Index>();
    T* __restrict const to_data = buffer.data.out<T>();
    Index n = 0;
    for (int64_t p = 0; p < size;) {
        const int64_t length = std::min(run, size - p);
        if (length == run && count_zeros(data + p) == run) {
            std::fill_n(before + p, run, n);
        } else {
#pragma GCC unroll 4
            for (int64_t q = p; q < p + length; ++q) {
                const T value = data[q];
                before[q] = n;
                to_indices[n] = indices[q];
                to_data[n] = value;
                n += !is_zero(value);
            }
        }
        p += length;
    }
    return before[size] = n;
}

void copy_back(Stretch stretch, const Array& from, Array& to) {
    const int64_t width = width_of(to.dtype);
    std::memcpy(to.out<char>() + stretch.destination * width, from.data, stretch.kept * width);
}

template <class Index>
void place(Stretch stretch, const Buffer& buffer, Index* indptr, Array& indices, Array& data) {
    if (stretch.destination + stretch.kept == stretch.entries.end) return;  // no zero so far
    for (int64_t i = stretch.rows.begin; i < stretch.rows.end; ++i) {
        const uint64_t end = subtract(load_once(indptr, i + 1), stretch.entries.begin);
        indptr[i + 1] = stretch.destination +
                        buffer.before.in<Index>()[std::min<uint64_t>(end, stretch.size())];
    }
    copy_back(stretch, buffer.indices, indices);
    copy_back(stretch, buffer.data, data);
}

template <class Index>
void drop_zeros(Device& device, Index* indptr, int64_t rows, Array& indices, Array& data) {
    if (indptr[0] != 0 || indptr[rows] != data.size) raise_if(Fault::bad_indptr);
    parallel_ranges({rows / 1024 + 1, rows / 4}, [&](int64_t begin, int64_t end) {
        check_rises(indptr, {begin * 1024, std::min(end * 1024, rows)});
    });
    std::vector<Stretch> stretches = cut_stretches(indptr, {0, rows}, data.size);
    const int workers = workers_for(rows + data.size);
    const int64_t count = stretches.size();
    const int64_t slots = std::min<int64_t>(workers > 1 ? 4 * workers : 1, count);
    std::vector<Buffer> buffers;
    for (int64_t slot = 0; slot < slots; ++slot) {
        int64_t room = 0;
        for (int64_t k = slot; k < count; k += slots) room = std::max(room, stretches[k].size());
        buffers.push_back({device.allocate(room, indices.dtype), device.allocate(room, data.dtype),
                           device.allocate(room + 1, indices.dtype)});
    }

    // Stopping halfway would ruin the matrix.
    current_call->interrupted = nullptr;
    int64_t total = 0;
    for (int64_t first = 0; first < count + slots; first += slots) {
        parallel_chunks(slots, workers, [&](int64_t slot, int) {
            const int64_t k = first + slot;
            if (within(k - slots, count))
                place(stretches[k - slots], buffers[slot], indptr, indices, data);
            if (k >= count) return;
            with_summed(data.dtype, [&](auto value) {
                const int64_t p = stretches[k].entries.begin;
                stretches[k].kept = squeeze(indices.in<Index>() + p, data.in<NPS_TYPE(value)>() + p,
                                            stretches[k].size(), buffers[slot]);
            });
        });
        for (int64_t k = first; k < std::min(first + slots, count); ++k) {
            stretches[k].destination = total;
            total += stretches[k].kept;
        }
    }
}

void drop_zeros_in_place(Device& device, Array& indptr, Array& indices, Array& data) {
    record_kernel("drop_zeros");
    const int64_t rows = check_compressed(indptr, indices, data);
    with_index(indptr.dtype, [&](auto index) {
        drop_zeros(device, indptr.out<NPS_TYPE(index)>(), rows, indices, data);
    });
}

}  // namespace

NPS_PRIMITIVE(drop_zeros_in_place);

}  // namespace nps
