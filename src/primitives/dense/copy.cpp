#include "kernels/common/dense/copy.h"

#include "src/primitives/dense/steps.h"

namespace nps::dense {
namespace {

void fill(Device& device, const Integers& shape, Array& out, const Integers& out_walk, int64_t low,
          int64_t high) {
    const Grid grid(shape);
    target::fill(device, grid, out.dtype, {out, out_walk, grid}, low, high);
}

Array iota(Device& device, int64_t start, int64_t step, int64_t size, DType dtype) {
    require(size >= 0, "a range cannot have a negative length");
    Array out = device.allocate(size, dtype);
    target::iota(device, start, step, out);
    return out;
}

void copy(Device& device, const Integers& shape, Array& out, const Integers& out_walk,
          const Array& source, const Integers& source_walk) {
    require_same_dtype(out, source);
    const Grid grid(shape);
    target::copy(device, grid, out.dtype, {out, out_walk, grid}, {source, source_walk, grid});
}

void copy_where(Device& device, const Integers& shape, Array& out, const Integers& out_walk,
                const Array& source, const Integers& source_walk, const Array& mask,
                const Integers& mask_walk) {
    require_same_dtype(out, source);
    require_dtype(mask, DType::boolean);
    const Grid grid(shape);
    Strided o(out, out_walk, grid);
    const Strided s(source, source_walk, grid);
    const Strided m(mask, mask_walk, grid);
    with_any_word(out.dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<CopyWhere<Word>>(grid.items(), grid.rows(), grid.columns(), o.out<Word>(),
                                       o[0], o[1], o[2], s.in<Word>(), s[0], s[1], s[2],
                                       m.in<Bool>(), m[0], m[1], m[2]);
    });
}

}  // namespace

void generic::fill(Device& device, const Grid& grid, DType dtype, Strided o, uint64_t low,
                   uint64_t high) {
    with_word(dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<Fill<Word>>(grid.items(), grid.rows(), grid.columns(), o.out<Word>(), o[0],
                                  o[1], o[2], low, high);
    });
}
NPS_GENERIC(fill);

void generic::iota(Device& device, int64_t start, int64_t step, Array& out) {
    with_index(out.dtype, [&](auto index) {
        using Index = NPS_TYPE(index);
        device.launch<Iota<Index>>(out.size, start, step, out.out<Index>());
    });
}
NPS_GENERIC(iota);

void generic::copy(Device& device, const Grid& grid, DType dtype, Strided o, const Strided& s) {
    with_any_word(dtype, [&](auto word) {
        using Word = NPS_TYPE(word);
        device.launch<Copy<Word>>(grid.items(), grid.rows(), grid.columns(), o.out<Word>(), o[0],
                                  o[1], o[2], s.in<Word>(), s[0], s[1], s[2]);
    });
}
NPS_GENERIC(copy);

NPS_PRIMITIVE(fill);
NPS_PRIMITIVE(iota);
NPS_PRIMITIVE(copy);
NPS_PRIMITIVE(copy_where);

}  // namespace nps::dense
