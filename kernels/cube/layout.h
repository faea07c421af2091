// What the host and the kernels of `linear` agree on.
//
// A packed weight is padded with zeros to whole fractals and cut into panels of kPanel rows. Within
// a panel, each strip of 16 columns is stored whole, by rows. That is the layout of L1 and L0B, so
// any tile within a panel gets there by plain copies.
#pragma once

#include <cstdint>

namespace nps::cube {

// The side of a fractal: the square of elements that the Cube moves and multiplies at a time.
inline constexpr int64_t kSide = 16;

inline constexpr int64_t kPanel = 256;

// Both are powers of two from kSide to kPanel, and a tile has at most kLargestTile elements.
struct Tile {
    int64_t rows;
    int64_t columns;
};

// Its float sums fill L0C on the 910B.
inline constexpr int64_t kLargestTile = 128 * 256;

// y[m, n] = x[m, k] @ weight[n, k].T, where y's rows are padded to whole fractals.
struct Product {
    int64_t m;
    int64_t n;
    int64_t k;
    Tile tile;
    bool packed;
};

constexpr int64_t whole_fractals(int64_t size) { return (size + kSide - 1) / kSide * kSide; }

}  // namespace nps::cube
