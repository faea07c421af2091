#include "src/io/lines.h"

#include <charconv>
#include <cstring>
#include <string>

#include "src/backend/error.h"
#include "src/io/numbers.h"

namespace nps::io {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r' && c != '\n'); }

bool ends_entry(char c) { return c == '\n' || c == '%'; }

bool ends_word(char c) { return is_blank(c) || ends_entry(c); }

const char* skip_blanks(const char* p) {
    while (is_blank(*p)) ++p;
    return p;
}

const char* next_line(const char* p, const char* end) {
    return *p == '\n' ? p + 1 : static_cast<const char*>(std::memchr(p, '\n', end - p)) + 1;
}

std::string quoted(std::string_view word) {
    constexpr size_t longest = 40;
    constexpr char hex[] = "0123456789abcdef";
    std::string text = "'";
    for (const unsigned char c : word.substr(0, longest)) {
        if (c >= ' ' && c <= '~') {
            text += c;
        } else {
            text += {'\\', 'x', hex[c / 16], hex[c % 16]};
        }
    }
    return text + (word.size() > longest ? "...'" : "'");
}

const char* advice_for(std::string_view word) {
    if (word.find_first_of(",;") != word.npos) {
        return "; separate numbers with spaces, and write decimals with a point";
    }
    for (const unsigned char c : word) {
        if (c > '~') return "; outside ASCII, even a space or a minus is allowed only in comments";
    }
    return "";
}

// Reads the numbers of one entry. Each tries the usual spelling before the general parser.
class EntryReader {
  public:
    EntryReader(const char* p, const char* end, int64_t line, const Destination& to)
        : p_(p), end_(end), line_(line), to_(to) {}

    // Returns where the entry ends.
    const char* read(int64_t entry) {
        if (entry >= to_.capacity) fail("the file has more entries than its header promises");
        if (to_.has_coordinates) {
            read_coordinate(0, entry);
            read_coordinate(1, entry);
        }
        auto* reals = static_cast<double*>(to_.values);
        if (to_.field == Field::pattern) {
            reals[entry] = 1;
        } else if (to_.field == Field::real) {
            reals[entry] = real("value");
        } else if (to_.field == Field::complex) {
            reals[2 * entry] = real("real part");
            reals[2 * entry + 1] = real("imaginary part");
        } else {
            static_cast<uint64_t*>(to_.values)[entry] = whole("value", to_.field == Field::integer);
        }
        p_ = skip_blanks(p_);
        if (!ends_entry(*p_)) fail(quoted(take_word("")) + " is one number too many" + expected());
        return p_;
    }

  private:
    void read_coordinate(int axis, int64_t entry) {
        const char* name = axis == 0 ? "row" : "column";
        const int64_t index = whole(name, true);
        if (index < 1 || index > to_.shape[axis]) fail_outside(name, index, to_.shape[axis]);
        if (to_.wide_coordinates) {
            static_cast<int64_t*>(to_.coordinates[axis])[entry] = index - 1;
        } else {
            static_cast<int32_t*>(to_.coordinates[axis])[entry] = index - 1;
        }
    }

    uint64_t whole(const char* name, bool is_signed) {
        const char* first = p_ = skip_blanks(p_);
        const bool negative = is_signed && *first == '-';
        first += negative;
        const char* last = first;
        uint64_t value = 0;
        for (; *last >= '0' && *last <= '9'; ++last) value = value * 10 + (*last - '0');
        constexpr int digits_that_always_fit = 18;
        if (last == first || last - first > digits_that_always_fit || !ends_word(*last)) {
            return unusual_whole(name, is_signed);
        }
        p_ = last;
        return negative ? -value : value;
    }

    [[gnu::noinline]] uint64_t unusual_whole(const char* name, bool is_signed) {
        const std::string_view word = take_word(name);
        bool negative;
        uint64_t magnitude;
        const Whole found = parse_whole(word, negative, magnitude);
        if (found == Whole::malformed) fail_malformed(name, word);
        if (found == Whole::fractional) fail(about(name, word) + " is not a whole number");
        const uint64_t largest = is_signed  ? uint64_t{INT64_MAX} + negative
                                 : negative ? 0
                                            : UINT64_MAX;
        if (found == Whole::too_large || magnitude > largest) {
            fail(about(name, word) + " is out of range for " + (is_signed ? "int64" : "uint64"),
                 ErrorKind::overflow);
        }
        return negative ? -magnitude : magnitude;
    }

    double real(const char* name) {
        p_ = skip_blanks(p_);
        double value;
#ifdef __cpp_lib_to_chars
        const auto [last, error] = std::from_chars(p_, end_, value);
        if (error == std::errc() && ends_word(*last)) {
            p_ = last;
            return value;
        }
#endif
        const std::string_view word = take_word(name);
        if (!parse_real(word, value)) fail_malformed(name, word);
        return value;
    }

    std::string_view take_word(const char* name) {
        const char* first = p_;
        while (!ends_word(*p_)) ++p_;
        if (p_ == first) fail(std::string("the ") + name + " is missing" + expected());
        return {first, static_cast<size_t>(p_ - first)};
    }

    std::string expected() const {
        std::string parts = to_.has_coordinates ? " row column" : "";
        if (to_.field != Field::pattern) {
            parts += to_.field == Field::complex ? " real imaginary" : " value";
        }
        return "; by the header, each line holds:" + parts;
    }

    static std::string about(const char* name, std::string_view word) {
        return std::string("the ") + name + " " + quoted(word);
    }

    [[noreturn]] void fail_malformed(const char* name, std::string_view word) const {
        fail(about(name, word) + " is not a number" + advice_for(word));
    }

    [[noreturn]] void fail_outside(const char* name, int64_t index, int64_t length) const {
        fail(std::string(name) + " " + std::to_string(index) + " is outside 1 to " +
             std::to_string(length) + (index == 0 ? "; Matrix Market counts from 1" : ""));
    }

    [[noreturn]] void fail(const std::string& cause, ErrorKind kind = ErrorKind::value) const {
        throw Error(kind, "line " + std::to_string(line_) + ": " + cause);
    }

    const char* p_;
    const char* end_;
    int64_t line_;
    const Destination& to_;
};

}  // namespace

Position count_lines(std::string_view text) {
    Position count;
    for (const char *p = text.data(), *end = p + text.size(); p != end; p = next_line(p, end)) {
        p = skip_blanks(p);
        ++count.lines;
        count.entries += !ends_entry(*p);
    }
    return count;
}

void parse_lines(std::string_view text, Position at, int64_t first_line, const Destination& to,
                 int64_t* gaps) {
    for (const char *p = text.data(), *end = p + text.size(); p != end; p = next_line(p, end)) {
        p = skip_blanks(p);
        if (ends_entry(*p)) {
            gaps[at.lines - at.entries] = at.entries;
        } else {
            p = EntryReader(p, end, first_line + at.lines, to).read(at.entries++);
        }
        ++at.lines;
    }
}

}  // namespace nps::io
