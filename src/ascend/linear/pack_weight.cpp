#include "kernels/cube/pack_weight.h"

#include "src/backend/registry.h"

namespace nps {

Array pack_weight(Device& device, const Array& weight, int64_t n, int64_t k) {
    require(weight.dtype == DType::float16, "the weight must be float16");
    require(n >= 0 && k >= 0 && weight.size == checked_product(n, k),
            "the weight does not have its stated shape");
    if (weight.size == 0) return device.allocate(0, DType::float16);
    const int64_t rows = cube::whole_fractals(n), columns = cube::whole_fractals(k);
    Array packed = device.allocate(checked_product(rows, columns), DType::float16);
    device.launch<cube::PackWeight>(packed.size / cube::PackWeight::kPerWord, weight.in<uint16_t>(),
                                    n, k, rows, columns, packed.out<uint64_t>());
    return packed;
}

NPS_PRIMITIVE(pack_weight);

}  // namespace nps
