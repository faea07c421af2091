// One level of a dot product or a total: the sum of each tile of terms. Cores take equal ranges of
// the tiles, which the sum therefore does not depend on.
#pragma once

#include "kernels/ascend910b/vector/planar/sums/tables.h"
#include "kernels/ascend910b/vector/planar/sums/terms.h"

namespace nps::vec::planar {

template <bool Multiplies>
struct SumEachTile {
    static constexpr const char* name = Multiplies ? "dot" : "reduce";

    NPS_DEVICE static Fault body(int64_t core, int64_t cores, Kind kind, In<int32_t> a,
                                 In<int32_t> b, int64_t size, Out<int32_t> out) {
        Pipe pipe;
        UnifiedBuffer ub(pipe);
        const Terms terms(ub, kind);
        const Planes values = terms.values(), factors = take_planes(ub, terms.tile, terms.parts);
        const Segment own = tiles_of(core, cores, size, terms.tile);
        for (int64_t tile = own.begin; tile < own.end; ++tile) {
            const int32_t count = size_of_tile(tile, size, terms.tile);
            terms.read(values, a, tile * terms.tile, count);
            if constexpr (Multiplies) {
                if (b != a) terms.read(factors, b, tile * terms.tile, count);
                terms.algebra.multiply(values, values, b != a ? factors : values, count);
            }
            terms.add_all(values, count);
            terms.write(out, tile, values, 1);
        }
        return Fault::none;
    }
};

}  // namespace nps::vec::planar
