// Between float16 and float32, which NumPy converts an element at a time.
#include "src/backend/registry.h"
#include "src/cpu/halves/ranges.h"

namespace nps {
namespace {

template <class From, class To>
void convert_all(const Array& from, Array& to, void (*convert)(const From*, To*, int64_t)) {
    constexpr int64_t kPerStep = 8;
    require(from.size == to.size, "the source and the result must have one size");
    parallel_ranges((from.size + kPerStep - 1) / kPerStep, [&](int64_t begin, int64_t end) {
        const int64_t first = begin * kPerStep;
        convert(from.in<From>() + first, to.out<To>() + first,
                smaller(end * kPerStep, from.size) - first);
    });
}

}  // namespace

void widen_halves(Device&, const Array& from, Array& to) {
    require(from.dtype == DType::float16 && to.dtype == DType::float32,
            "widen_halves converts float16 to float32");
    record_kernel("widen_halves");
    convert_all(from, to, NPS_FOR_ISA(widen_range));
}

void narrow_to_halves(Device&, const Array& from, Array& to) {
    require(from.dtype == DType::float32 && to.dtype == DType::float16,
            "narrow_to_halves converts float32 to float16");
    record_kernel("narrow_to_halves");
    convert_all(from, to, NPS_FOR_ISA(narrow_range));
}

NPS_PRIMITIVE(widen_halves);
NPS_PRIMITIVE(narrow_to_halves);

}  // namespace nps
