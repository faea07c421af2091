// Numbers as Matrix Market files spell them. Nothing here depends on the locale.
#pragma once

#include <cstdint>
#include <string_view>

namespace nps::io {

// Decimal, with an optional sign and an exponent after E or Fortran's D; or inf, infinity or nan.
bool parse_real(std::string_view word, double& value);

enum class Whole { valid, malformed, fractional, too_large };

// Any finite spelling of a real, read exactly: 1e+05 is whole, and 2^63 - 1 keeps its last digit.
Whole parse_whole(std::string_view word, bool& negative, uint64_t& magnitude);

// Beyond this, digits are padding for every type.
constexpr int most_digits = 800;

// The room that a real of `digits` significant digits may need.
constexpr int longest_real(int digits) { return 48 + digits; }

// Returns the end of the text. With 0 `digits` it is one that reads back as the same value.
char* format_real(char* out, double value, int digits);
char* format_real(char* out, long double value, int digits);

}  // namespace nps::io
