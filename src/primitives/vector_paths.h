// Steps that the 910B's vector unit takes over from a common kernel, for the operands that suit it.
// Each returns false or nothing where it has done nothing, as on every other device.
#pragma once

#include <optional>

#include "src/backend/device.h"
#include "src/primitives/compressed.h"

namespace nps::vector_paths {

#ifdef NPS_ASCEND910B

bool count_up(Device& device, int64_t start, int64_t step, Array& out);

std::optional<Array> count_flaws(Device& device, const Array& indptr, const Array& indices,
                                 int64_t columns, int64_t base);

std::optional<CompressedArrays> drop_zeros(Device& device, const Array& indptr,
                                           const Array& indices, const Array& data, int64_t zeros);

bool locate_factors(Device& device, const Array& a_indices, const Array& b_indptr,
                    int64_t b_entries, Array& sources, Array& lengths);

#else

template <class Result>
constexpr auto absent = [](const auto&...) { return Result(); };

inline constexpr auto count_up = absent<bool>;
inline constexpr auto count_flaws = absent<std::optional<Array> >;
inline constexpr auto drop_zeros = absent<std::optional<CompressedArrays> >;
inline constexpr auto locate_factors = absent<bool>;

#endif

}  // namespace nps::vector_paths
