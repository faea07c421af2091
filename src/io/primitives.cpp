// Reading and writing blocks of Matrix Market entries, on the thread pool.

#include <algorithm>
#include <charconv>
#include <exception>
#include <vector>

#include "src/backend/dispatch.h"
#include "src/backend/registry.h"
#include "src/io/lines.h"
#include "src/io/numbers.h"

namespace nps {
namespace {

constexpr size_t piece_bytes = 64 << 10;
constexpr int64_t piece_entries = 2048;

std::vector<std::string_view> split_at_newlines(std::string_view text) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        pieces.push_back(
            text.substr(0, text.find('\n', std::min(piece_bytes, text.size() - 1)) + 1));
        text.remove_prefix(pieces.back().size());
    }
    return pieces;
}

io::Field field_for(DType dtype) {
    if (dtype == DType::int64) return io::Field::integer;
    if (dtype == DType::uint64) return io::Field::unsigned_integer;
    if (dtype == DType::float64) return io::Field::real;
    if (dtype == DType::complex128) return io::Field::complex;
    raise_unsupported_dtype();
}

io::Destination destination(const std::vector<int64_t>& shape, bool pattern, Array& rows,
                            Array& columns, Array& values) {
    io::Destination to{
        field_for(values.dtype),   !shape.empty(), rows.dtype == DType::int64, {}, values.size,
        {rows.data, columns.data}, values.data};
    if (pattern) to.field = io::Field::pattern;
    if (shape.empty()) return to;
    require(shape.size() == 2 && rows.size == values.size && columns.size == values.size &&
                rows.dtype == columns.dtype && (to.wide_coordinates || rows.dtype == DType::int32),
            "rows and columns must be index arrays of one dtype, as long as the values");
    std::copy(shape.begin(), shape.end(), to.shape);
    return to;
}

std::tuple<int64_t, Array> parse_entries(Device& device, const Array& bytes, int64_t first_line,
                                         const std::vector<int64_t>& shape, bool pattern,
                                         Array& rows, Array& columns, Array& values) {
    record_kernel("parse_entries");
    const std::string_view text(bytes.in<char>(), bytes.bytes());
    require(text.empty() || text.back() == '\n', "the text must end with a newline");
    const io::Destination to = destination(shape, pattern, rows, columns, values);
    const auto pieces = split_at_newlines(text);
    const int64_t count = pieces.size();
    const int workers = workers_for(bytes.size);

    std::vector<io::Position> starts(count + 1);
    parallel_chunks(count, workers,
                    [&](int64_t k, int) { starts[k + 1] = io::count_lines(pieces[k]); });
    for (int64_t k = 0; k < count; ++k) {
        starts[k + 1].lines += starts[k].lines;
        starts[k + 1].entries += starts[k].entries;
    }

    const io::Position total = starts.back();
    Array gaps = device.allocate(total.lines - total.entries, DType::int64);
    // Kept by piece, so that the error raised is the first in the file, whichever thread is ahead.
    std::vector<std::exception_ptr> errors(count);
    parallel_chunks(count, workers, [&](int64_t k, int) {
        try {
            io::parse_lines(pieces[k], starts[k], first_line, to, gaps.out<int64_t>());
        } catch (const Error&) {
            errors[k] = std::current_exception();
        }
    });
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
    return {total.entries, gaps};
}
NPS_PRIMITIVE(parse_entries);

template <class Number>
char* format_number(char* out, Number number, int digits) {
    if constexpr (std::is_integral_v<Number>) {
        out = std::to_chars(out, out + io::longest_real(0), number).ptr;
    } else {
        out = io::format_real(out, number, digits);
    }
    *out = ' ';
    return out + 1;
}

template <class Body>
auto with_number(DType dtype, Body&& body) {
    if (dtype == DType::int64) return body(Type<int64_t>());
    if (dtype == DType::uint64) return body(Type<uint64_t>());
    if (dtype == DType::float64) return body(Type<double>());
    if (dtype == DType::longdouble) return body(Type<long double>());
    raise_unsupported_dtype();
}

Array format_entries(Device& device, int64_t entries, const Array& coordinates,
                     const Array& numbers, int64_t digits) {
    record_kernel("format_entries");
    require(entries > 0 && std::max(coordinates.size, numbers.size) >= entries && digits >= 0 &&
                coordinates.dtype == DType::int64,
            "each line needs int64 coordinates or a number");
    digits = std::min<int64_t>(digits, io::most_digits);
    const int64_t axes = coordinates.size / entries, parts = numbers.size / entries;
    std::vector<std::string> pieces((entries + piece_entries - 1) / piece_entries);
    with_number(numbers.dtype, [&](auto type) {
        parallel_chunks(pieces.size(), workers_for(entries * 100), [&](int64_t k, int) {
            const int64_t first = k * piece_entries,
                          last = std::min(first + piece_entries, entries);
            std::string line((axes + parts) * (io::longest_real(digits) + 1), ' ');
            std::string text;
            for (int64_t i = first; i < last; ++i) {
                char* out = line.data();
                for (int64_t at = i * axes; at < (i + 1) * axes; ++at) {
                    out = format_number(out, coordinates.in<uint64_t>()[at] + 1, 0);
                }
                for (int64_t at = i * parts; at < (i + 1) * parts; ++at) {
                    out = format_number(out, numbers.in<NPS_TYPE(type)>()[at], digits);
                }
                text.append(line.data(), out).back() = '\n';
            }
            pieces[k] = std::move(text);
        });
    });

    int64_t size = 0;
    for (const std::string& piece : pieces) size += piece.size();
    Array text = device.allocate(size, DType::uint8);
    char* out = text.out<char>();
    for (const std::string& piece : pieces) out = std::copy(piece.begin(), piece.end(), out);
    return text;
}
NPS_PRIMITIVE(format_entries);

}  // namespace
}  // namespace nps
