// The Cube kernel has this file to itself: bisheng can reject Cube instructions beside vector code.
#include "kernels/cube/linear.h"

#include <algorithm>

#include "src/backend/registry.h"

namespace nps {
namespace {

using cube::kLargestTile;
using cube::kPanel;
using cube::kSide;
using cube::Tile;
using cube::whole_fractals;

int64_t count_tiles(int64_t m, int64_t n, Tile tile) {
    return divide_up(m, tile.rows) * divide_up(n, tile.columns);
}

int64_t side_for(int64_t size, int64_t longest) {
    int64_t side = kSide;
    while (side < size && side < longest) side *= 2;
    return side;
}

// The largest tile rereads the operands least. A narrow one leaves room for more rows, and it
// shrinks, towards a square, until every core has one.
Tile choose_tile(int64_t m, int64_t n, int64_t cores) {
    const int64_t columns = side_for(n, kPanel);
    Tile tile{side_for(m, std::min(kPanel, kLargestTile / columns)), columns};
    while (count_tiles(m, n, tile) < cores && std::max(tile.rows, tile.columns) > kSide) {
        (tile.rows > tile.columns ? tile.rows : tile.columns) /= 2;
    }
    return tile;
}

}  // namespace

// Returns m rows of n results, each padded to whole fractals, since Fixpipe writes nothing less.
Array linear(Device& device, const Array& x, const Array& weight, int64_t m, int64_t n, int64_t k,
             bool packed) {
    require(x.dtype == DType::float16 && weight.dtype == DType::float16,
            "x and the weight must be float16");
    require(m >= 0 && n >= 0 && k >= 0, "a shape cannot be negative");
    if (n > UINT32_MAX - kSide) {
        throw Error(ErrorKind::overflow, "the Cube writes rows of fewer than 2**32 - 16 results");
    }
    require(x.size == checked_product(m, k) &&
                weight.size == (packed ? checked_product(whole_fractals(n), whole_fractals(k))
                                       : checked_product(n, k)),
            "x or the weight does not have its stated shape");

    Array y = device.allocate(checked_product(m, whole_fractals(n)), DType::float16);
    if (y.size == 0 || k == 0) {
        device.zero(y);
        return y;
    }
    const Tile tile = choose_tile(m, n, device.cube_cores());
    const int64_t blocks = std::min(count_tiles(m, n, tile), device.cube_cores());
    const cube::Product product{m, n, k, tile, packed};
    NPS_LAUNCH(device, "linear", (cube::linear_kernel), blocks, 0, static_cast<uint16_t*>(x.data),
               static_cast<uint16_t*>(weight.data), y.out<uint16_t>(), product);
    return y;
}

NPS_PRIMITIVE(linear);

}  // namespace nps
