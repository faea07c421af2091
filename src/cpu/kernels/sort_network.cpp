// Sorts several vectors of keys. Neighbours in the sorted order stand in the same lane of
// successive vectors, so nearly every step compares whole vectors, and a transposition ends the
// sort. Vectors are taken in blocks that fit the registers; a run that must descend is held
// complemented.
#include "src/cpu/kernels/sort_network.h"

NPS_ISA_BEGIN
namespace network {
namespace {

// Batcher's odd-even merge sort.
template <int size>
struct Comparators {
    int low[size * size] = {};
    int high[size * size] = {};
    int count = 0;

    constexpr Comparators() {
        for (int run = 1; run < size; run *= 2) {
            for (int distance = run; distance > 0; distance /= 2) {
                for (int i = distance % run; i + distance < size; ++i) {
                    if ((i - distance % run) / distance % 2) continue;
                    if (i / (2 * run) != (i + distance) / (2 * run)) continue;
                    low[count] = i;
                    high[count++] = i + distance;
                }
            }
        }
    }
};

template <int size>
constexpr Comparators<size> comparators;

template <int size, int... step>
NPS_DEVICE void sort_columns(Keys* keys, std::integer_sequence<int, step...>) {
    (order(keys[comparators<size>.low[step]], keys[comparators<size>.high[step]]), ...);
}

// Sorts each lane of `size` vectors.
template <int size>
NPS_DEVICE void sort_columns(Keys* keys) {
    sort_columns<size>(keys, std::make_integer_sequence<int, comparators<size>.count>());
}

// Likewise, where each lane is bitonic.
template <int size>
NPS_DEVICE void merge_columns(Keys* keys) {
    if constexpr (size % 2 == 0) {
        for (int v = 0; v < size / 2; ++v) order(keys[v], keys[v + size / 2]);
        merge_columns<size / 2>(keys);
        merge_columns<size / 2>(keys + size / 2);
    } else if constexpr (size > 1) {
        sort_columns<size>(keys);
    }
}

// Shuffles of two vectors that are one instruction each. The first two keep to sets of four lanes.
template <int half>
struct Zip {
    static constexpr int of(int lane, int count) {
        return lane / 4 * 4 + 2 * half + lane % 4 / 2 + lane % 2 * count;
    }
};

template <int half>
struct Unzip {
    static constexpr int of(int lane, int count) {
        return lane / 4 * 4 + half + lane % 2 * 2 + lane % 4 / 2 * count;
    }
};

template <int half>
struct Halves {
    static constexpr int of(int lane, int count) { return 4 * half + lane % 4 + lane / 4 * count; }
};

template <template <int> class Source>
NPS_DEVICE void mix(Keys& a, Keys& b) {
    const Keys first = shuffle<Source<0>>(a, b);
    b = shuffle<Source<1>>(a, b);
    a = first;
}

// The steps of a merge that compare lanes, within sets of `width`, for two vectors at once.
template <int width>
NPS_DEVICE void merge_lanes(Keys& a, Keys& b) {
    if constexpr (width == 8) {
        mix<Halves>(a, b);
        order(a, b);
        merge_lanes<4>(a, b);
        mix<Halves>(a, b);
    } else if constexpr (width == 4) {
        mix<Zip>(a, b);
        order(a, b);
        mix<Zip>(a, b);
        order(a, b);
        mix<Zip>(a, b);
    } else if constexpr (width == 2) {
        mix<Unzip>(a, b);
        order(a, b);
        mix<Zip>(a, b);
    }
}

// Within each set of four lanes.
NPS_DEVICE void transpose_four(Keys* keys) {
    mix<Zip>(keys[0], keys[2]);
    mix<Zip>(keys[1], keys[3]);
    mix<Zip>(keys[0], keys[1]);
    mix<Zip>(keys[2], keys[3]);
}

NPS_DEVICE void transpose(Keys* keys) {
    for (int v = 0; v < lanes; v += 4) transpose_four(keys + v);
    if constexpr (lanes == 8)
        for (int v = 0; v < 4; ++v) mix<Halves>(keys[v], keys[v + 4]);
}

template <int radix>
NPS_DEVICE void merge_strided(Keys* keys, int vectors, int stride) {
    for (Keys* run = keys; run < keys + vectors; run += radix * stride) {
        for (Keys* first = run; first < run + stride; ++first) {
            Keys held[radix];
            for (int v = 0; v < radix; ++v) held[v] = first[v * stride];
            merge_columns<radix>(held);
            for (int v = 0; v < radix; ++v) first[v * stride] = held[v];
        }
    }
}

// The steps of a merge that compare blocks of `size` vectors, within runs of `run` blocks.
__attribute__((noinline)) void merge_blocks(Keys* keys, int vectors, int size, int run) {
    for (; run > 8; run /= 4) merge_strided<4>(keys, vectors, run / 4 * size);
    if (run == 8) return merge_strided<8>(keys, vectors, size);
    if (run == 4) return merge_strided<4>(keys, vectors, size);
    merge_strided<2>(keys, vectors, size);
}

// `blocks` is a power of two.
template <int size, bool is_one_block>
struct BlockSort {
    static void sort(int32_t* keys, int count, int blocks) {
        Keys held[is_one_block ? size : most_keys / lanes];
        BlockSort{held, is_one_block ? 1 : blocks}.sort_all(keys, count);
    }

    NPS_DEVICE void sort_all(int32_t* keys, int count) {
        for (int block = 0; block < blocks; ++block) {
            Keys part[size];
            for (int v = 0; v < size; ++v) {
                const int at = (block * size + v) * lanes;
                part[v] = load_vector(keys + at);
                if (!is_one_block || v >= size / 2) part[v] = padded(part[v], count - at);
                part[v] ^= descending(block, 1);
            }
            sort_columns<size>(part);
            start_merge<is_one_block ? 2 : 1>(part, block, 1);
        }
        for (int run = 2; run < blocks; run *= 2) merge<1>(run);
        if constexpr (!is_one_block) merge<2>(blocks);
        merge<4>(2 * blocks);
        if constexpr (lanes == 8) merge<8>(4 * blocks);
        finish_merge(blocks, [&](Keys* part, int block) __attribute__((always_inline)) {
            for (int v = 0; v < size; v += 4) {
                const int first = smaller(v, size - 4);
                store_transposed(part + first, keys + block * size + first);
            }
        });
    }

    // All ones in the lanes where this block belongs to a descending run of `run` blocks.
    NPS_DEVICE Keys descending(int block, int run) const {
        return ((lane_numbers() * blocks + block) & run) != 0;
    }

    // Takes a block of sorted runs, and readies it for their merge over `width` lanes.
    template <int width>
    NPS_DEVICE void start_merge(Keys* part, int block, int run) {
        const Keys turned = descending(block, run) ^ descending(block, 2 * run);
        for (int v = 0; v < size; v += 2) {
            Keys a = part[v] ^ turned, b = part[v + 1] ^ turned;
            merge_lanes<width>(a, b);
            held[block * size + v] = a;
            held[block * size + v + 1] = b;
        }
    }

    template <class Next>
    NPS_DEVICE void finish_merge(int run, Next next) {
        if constexpr (!is_one_block) merge_blocks(held, blocks * size, size, smaller(run, blocks));
        for (int block = 0; block < blocks; ++block) {
            Keys part[size];
            for (int v = 0; v < size; ++v) part[v] = held[block * size + v];
            merge_columns<size>(part);
            next(part, block);
        }
    }

    template <int next_width>
    NPS_DEVICE void merge(int run) {
        finish_merge(run, [&](Keys* part, int block) __attribute__((always_inline)) {
            start_merge<next_width>(part, block, run);
        });
    }

    NPS_DEVICE void store_transposed(const Keys* four, int32_t* to) const {
        Keys turned[] = {four[0], four[1], four[2], four[3]};
        transpose_four(turned);
        for (int lane = 0; lane < 4; ++lane) {
            const Keys keys = turned[lane];
            store_vector(to + lane * blocks * size,
                         Vector<int32_t, 4>{keys[0], keys[1], keys[2], keys[3]});
#ifdef NPS_AVX2
            store_vector(to + (lane + 4) * blocks * size,
                         _mm256_extracti128_si256(__m256i(keys), 1));
#endif
        }
    }

    Keys* const held;
    const int blocks;
};

void sort_two_vectors(int32_t* keys, int count) {
    Keys low = sorted(load_vector(keys));
    Keys high = swap_lanes<lanes - 1>(sorted(padded(load_vector(keys + lanes), count - lanes)));
    order(low, high);
    merge_lanes<lanes>(low, high);
    store_vector(keys, low);
    store_vector(keys + lanes, high);
}

}  // namespace

void sort_each(Keys* vectors, int count) {
    int v = 0;
    for (; v + lanes / 2 <= count; v += lanes) {
        Keys held[lanes];
        for (int i = 0; i < lanes; ++i) held[i] = vectors[v + i];
        transpose(held);
        sort_columns<lanes>(held);
        transpose(held);
        for (int i = 0; i < lanes; ++i) vectors[v + i] = held[i];
    }
    for (; v < count; ++v) vectors[v] = sorted(vectors[v]);
}

void sort_vectors(int32_t* keys, int count) {
    const int vectors = (count + lanes - 1) / lanes;
    if (vectors <= 2) return sort_two_vectors(keys, count);
    if (vectors <= 4) return BlockSort<4, true>::sort(keys, count, 1);
    if (vectors <= 6) return BlockSort<6, true>::sort(keys, count, 1);
    if (vectors <= 8) return BlockSort<8, true>::sort(keys, count, 1);
    if (vectors <= 10) return BlockSort<10, true>::sort(keys, count, 1);
    if (vectors <= 12) return BlockSort<12, true>::sort(keys, count, 1);
    int blocks = 2;
    while (12 * blocks < vectors) blocks *= 2;
    if (vectors <= 8 * blocks) return BlockSort<8, false>::sort(keys, count, blocks);
    if (vectors <= 10 * blocks) return BlockSort<10, false>::sort(keys, count, blocks);
    BlockSort<12, false>::sort(keys, count, blocks);
}

}  // namespace network
NPS_ISA_END
