#include "src/io/numbers.h"

#include <locale.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>

namespace nps::io {
namespace {

// For the C library's conversions: they cover what <charconv> refuses, and all reals before GCC 11.
class PlainLocale {
  public:
    PlainLocale() {
        static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        previous_ = uselocale(plain);
    }
    ~PlainLocale() { uselocale(previous_); }

  private:
    locale_t previous_;
};

bool take_sign(std::string_view& text) {
    const bool negative = !text.empty() && text[0] == '-';
    if (negative || (!text.empty() && text[0] == '+')) text.remove_prefix(1);
    return negative;
}

std::string_view take_digits(std::string_view& text) {
    size_t count = 0;
    while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
    const std::string_view digits = text.substr(0, count);
    text.remove_prefix(count);
    return digits;
}

bool take_one_of(std::string_view& text, std::string_view choices) {
    if (text.empty() || choices.find(text[0]) == choices.npos) return false;
    text.remove_prefix(1);
    return true;
}

// The unsigned number whole.fraction times ten to the exponent.
struct Decimal {
    std::string_view whole;
    std::string_view fraction;
    int64_t exponent = 0;
};

std::optional<Decimal> split_decimal(std::string_view text) {
    Decimal decimal;
    decimal.whole = take_digits(text);
    if (take_one_of(text, ".")) decimal.fraction = take_digits(text);
    if (decimal.whole.empty() && decimal.fraction.empty()) return std::nullopt;
    if (text.empty()) return decimal;

    // Fortran drops the letter from an exponent of three digits, as in 0.25-100.
    const bool letterless =
        !decimal.fraction.empty() && text.size() == 4 && (text[0] == '+' || text[0] == '-');
    if (!letterless && !take_one_of(text, "eEdD")) return std::nullopt;
    const bool negative = take_sign(text);
    const std::string_view digits = take_digits(text);
    if (digits.empty() || !text.empty()) return std::nullopt;
    constexpr int64_t beyond_any_text = int64_t{1} << 50;
    for (const char digit : digits) {
        decimal.exponent = std::min(decimal.exponent * 10 + (digit - '0'), beyond_any_text);
    }
    if (negative) decimal.exponent = -decimal.exponent;
    return decimal;
}

double nearest_double(const Decimal& decimal) {
    std::string text(decimal.whole);
    text.append(decimal.fraction).append("e");
    text += std::to_string(decimal.exponent - static_cast<int64_t>(decimal.fraction.size()));
#ifdef __cpp_lib_to_chars
    double value;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) {
        return value;
    }
#endif
    const PlainLocale locale;
    return std::strtod(text.c_str(), nullptr);
}

bool spells(std::string_view text, std::string_view lower_case) {
    return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                      [](char given, char wanted) { return (given | 0x20) == wanted; });
}

template <class Real>
char* format(char* out, Real value, int digits) {
    const int room = longest_real(digits);
#ifdef __cpp_lib_to_chars
    if (digits == 0) return std::to_chars(out, out + room, value).ptr;
    return std::to_chars(out, out + room, value, std::chars_format::scientific, digits - 1).ptr;
#else
    const PlainLocale locale;
    const int decimals = (digits ? digits : std::numeric_limits<Real>::max_digits10) - 1;
    return out + std::snprintf(out, room, "%.*Le", decimals, static_cast<long double>(value));
#endif
}

}  // namespace

bool parse_real(std::string_view word, double& value) {
    const bool negative = take_sign(word);
    if (const auto decimal = split_decimal(word)) {
        value = nearest_double(*decimal);
    } else if (spells(word, "inf") || spells(word, "infinity")) {
        value = std::numeric_limits<double>::infinity();
    } else if (spells(word, "nan") || word == "nan(ind)") {  // as Windows prints 0 / 0
        value = std::numeric_limits<double>::quiet_NaN();
    } else {
        return false;
    }
    if (negative) value = -value;
    return true;
}

Whole parse_whole(std::string_view word, bool& negative, uint64_t& magnitude) {
    negative = take_sign(word);
    const auto decimal = split_decimal(word);
    if (!decimal) return Whole::malformed;
    int64_t before_point = static_cast<int64_t>(decimal->whole.size()) + decimal->exponent;
    magnitude = 0;
    const auto append = [&](int digit) {
        return !__builtin_mul_overflow(magnitude, 10, &magnitude) &&
               !__builtin_add_overflow(magnitude, digit, &magnitude);
    };
    for (const std::string_view digits : {decimal->whole, decimal->fraction}) {
        for (const char digit : digits) {
            if (before_point-- > 0) {
                if (!append(digit - '0')) return Whole::too_large;
            } else if (digit != '0') {
                return Whole::fractional;
            }
        }
    }
    for (; before_point > 0 && magnitude != 0; --before_point) {
        if (!append(0)) return Whole::too_large;
    }
    return Whole::valid;
}

char* format_real(char* out, double value, int digits) { return format(out, value, digits); }

char* format_real(char* out, long double value, int digits) { return format(out, value, digits); }

}  // namespace nps::io
