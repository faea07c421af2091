// The body of a Matrix Market file. Every text given here is empty or ends with a newline, which is
// what stops each scan.
#pragma once

#include <cstdint>
#include <string_view>

namespace nps::io {

enum class Field { pattern, integer, unsigned_integer, real, complex };

// What the header says of each entry, and where entries go.
struct Destination {
    Field field;
    bool has_coordinates;
    bool wide_coordinates;  // int64, not int32
    int64_t shape[2];
    int64_t capacity;
    void* coordinates[2];
    void* values;  // eight bytes for each number
};

// A place in a text, as the lines and the entries before it. Other lines are blank or comments.
struct Position {
    int64_t lines = 0;
    int64_t entries = 0;
};

Position count_lines(std::string_view text);

// Stores the entries of a text that begins at `at`. For each other line, `gaps` gets the number of
// entries before it. Throws an Error that names the line, where line 0 is number `first_line`.
void parse_lines(std::string_view text, Position at, int64_t first_line, const Destination& to,
                 int64_t* gaps);

}  // namespace nps::io
