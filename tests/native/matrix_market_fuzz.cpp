// Feeds mutated bodies of Matrix Market files to the parser. Every buffer has exactly its size, so
// that AddressSanitizer sees any overrun. Usage: matrix_market_fuzz SEED CASES

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "src/backend/error.h"
#include "src/io/lines.h"
#include "src/io/numbers.h"

namespace {

using namespace nps::io;

std::mt19937_64 generator;

size_t below(size_t limit) { return generator() % limit; }

// clang-format off
const std::vector<std::string> wholes = {"1", "2", "9", "+3", "004", "5.0", "1e+00", "0.6D1"};
const std::vector<std::string> reals = {
    "-0.125", ".5", "2.5D+02", "0.25-100", "1e400", "4e-324", "inf", "-Infinity", "NaN", "nan(ind)",
    "9223372036854775807", "-9223372036854775808", "18446744073709551616", "1e99999999999999999999"};
const std::vector<std::string> fragments = {
    " ", "\t", "\r", "\n", "\n\n", "%", "-", "+", ".", "e", "D", "0", "(", "0000000000000000000000"};
// clang-format on

const std::string& any_of(const std::vector<std::string>& words) {
    return words[below(words.size())];
}

std::string valid_body(const Destination& to, int numbers) {
    std::string text;
    for (size_t lines = below(8); lines > 0; --lines) {
        if (to.has_coordinates) text += any_of(wholes) + " " + any_of(wholes);
        for (int k = 0; k < numbers; ++k) text += " " + any_of(below(3) ? wholes : reals);
        text += below(8) ? "\n" : " % note\r\n\n";
    }
    return text;
}

void mutate(std::string& text) {
    const size_t at = below(text.size() + 1), kind = below(5);
    if (kind == 0) text.insert(at, 1, static_cast<char>(generator()));
    if (kind == 1) text.insert(at, any_of(fragments));
    if (kind == 2) text.insert(at, text.substr(below(text.size() + 1), below(60)));
    if (kind == 3) text.erase(at, below(4));
    if (kind == 4 && below(4) == 0) text.resize(at);
}

void check(bool holds, const char* what, const std::string& text) {
    if (holds) return;
    std::printf("%s:\n%s\n", what, text.c_str());
    std::exit(1);
}

template <class Index>
bool accepts_a_mutant() {
    Destination to{static_cast<Field>(below(5)), below(4) != 0, sizeof(Index) == 8, {9, 9}};
    const int numbers = to.field == Field::pattern ? 0 : to.field == Field::complex ? 2 : 1;
    std::string text = valid_body(to, numbers);
    for (size_t changes = below(4); changes > 0; --changes) mutate(text);
    if (!text.empty() && text.back() != '\n') text += '\n';
    const std::vector<char> exact(text.begin(), text.end());
    const std::string_view view(exact.data(), exact.size());

    const Position total = count_lines(view);
    to.capacity = below(8) ? total.entries : below(total.entries + 1);
    std::vector<Index> rows(to.has_coordinates * to.capacity, -1), columns = rows;
    std::vector<uint64_t> values(to.capacity * std::max(numbers, 1));
    std::vector<int64_t> gaps(total.lines - total.entries);
    to.coordinates[0] = rows.data();
    to.coordinates[1] = columns.data();
    to.values = values.data();
    try {
        parse_lines(view, {}, 1, to, gaps.data());
    } catch (const nps::Error& error) {
        const int64_t line = std::atoll(error.what() + std::strlen("line "));
        check(line >= 1 && line <= total.lines, "the error names no line of the text", text);
        return false;
    }
    check(to.capacity == total.entries, "too many entries were accepted", text);
    for (const auto& axis : {rows, columns}) {
        for (const Index index : axis) check(index >= 0 && index < 9, "a bad index passed", text);
    }
    return true;
}

void check_a_written_real() {
    const uint64_t bits = generator();
    double value, back;
    std::memcpy(&value, &bits, sizeof value);
    const int digits = below(2) ? 0 : 17 + below(below(50) ? 9 : most_digits - 16);
    std::vector<char> room(longest_real(digits));
    const std::string text(room.data(), format_real(room.data(), value, digits));
    check(parse_real(text, back) && (back == value || (std::isnan(back) && std::isnan(value))),
          "a real did not read back", text);
}

}  // namespace

int main(int count, char** arguments) {
    if (count != 3) return 2;
    generator.seed(std::atoll(arguments[1]));
    long long accepted = 0;
    for (long long cases = std::atoll(arguments[2]); cases > 0; --cases) {
        accepted += cases % 2 ? accepts_a_mutant<int32_t>() : accepts_a_mutant<int64_t>();
        check_a_written_real();
    }
    std::printf("%lld accepted\n", accepted);
}
