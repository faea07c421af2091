// Comparisons, and the elementwise maximum and minimum, of two canonical matrices in one merge.

#include "src/backend/registry.h"
#include "src/cpu/structure/merge.h"

namespace nps {
namespace {

// Which outcomes of a against b count.
struct Outcomes {
    template <class T>
    bool include(T a, T b) const {
        return (below & (a < b)) | (above & (a > b)) | (unequal & (a != b));
    }

    bool below, above, unequal;
};

// Stores true for those outcomes or, if R is T, b for them and a for the others.
template <class Index, class T, class R>
struct ComparingSink {
    NPS_DEVICE void put(Index index, T a, T b, bool) {
        const bool holds = outcomes.include(a, b);
        if constexpr (is_bool<R>) {
            out.put_if(holds, index, Bool{1}, true);
        } else {
            const T either[] = {a, b};
            out.put_if(!is_zero(either[holds]), index, either[holds], true);
        }
    }

    NPS_DEVICE void close_row(int64_t row) { out.close_row(row); }

    Outcomes outcomes;
    Writer<Index, R> out;
};

template <class Body>
void with_common_real(DType dtype, Body&& body) {
    if (dtype == DType::float32) return body(Type<float>());
    if (dtype == DType::float64) return body(Type<double>());
    if (dtype == DType::int32) return body(Type<int32_t>());
    if (dtype == DType::int64) return body(Type<int64_t>());
    raise_unsupported_dtype();
}

CompressedArrays compare(Device& device, const std::string& name, const Array& a_indptr,
                         const Array& a_indices, const Array& a_data, const Array& b_indptr,
                         const Array& b_indices, const Array& b_data) {
    record_kernel("compare");
    const int64_t rows = check_compressed(a_indptr, a_indices, a_data);
    require(check_compressed(b_indptr, b_indices, b_data) == rows,
            "the matrices must have the same number of rows");
    check_same_dtype(a_indptr, b_indptr);
    check_same_dtype(a_data, b_data);
    require(index_dtype_for(a_indptr.dtype, a_data.size + b_data.size) == a_indptr.dtype,
            "the index dtype must hold the entries of both matrices");
    const bool chooses = name == "maximum" || name == "minimum";
    const Outcomes outcomes{name == "less" || name == "maximum",
                            name == "greater" || name == "minimum", name == "not_equal"};
    require(outcomes.below || outcomes.above || outcomes.unequal,
            "the operation must be less, greater, not_equal, maximum or minimum");

    const MergeOperands in{rows, a_indptr, a_indices, a_data, b_indptr, b_indices, b_data};
    const auto walk = [&](int64_t i, int64_t tiles, Array& indptr, MergedTile& out) {
        with_index(indptr.dtype, [&](auto index) {
            with_common_real(a_data.dtype, [&](auto value) {
                using Index = NPS_TYPE(index);
                using T = NPS_TYPE(value);
                const auto run =
                    chooses ? walk_tile<Index, T, T, ComparingSink<Index, T, T>, Outcomes>
                            : walk_tile<Index, T, Bool, ComparingSink<Index, T, Bool>, Outcomes>;
                run(i, tiles, outcomes, in, indptr, out);
            });
        });
    };
    return merge_tiles(device, in, chooses ? a_data.dtype : DType::boolean, walk);
}

}  // namespace

NPS_PRIMITIVE(compare);

}  // namespace nps
