#pragma once

// Whole columns of text in vector instructions. Each gives false for a value that it does not take, and if
// the processor has no such instructions. The caller then goes value by value, and so finds the fault.

#include <string_view>

#include "core/batch.h"

namespace waybill {

/// A kernel may write this much beyond what it needs.
inline constexpr size_t kKernelSlack = 128;

/// Whether every value is ASCII without NUL.
bool isAsciiColumn(const Column& column, size_t rows);

/// Takes valid UTF-8. `out` has room for twice the input, and `views` gets each value's place in it.
bool columnToUtf16(const Column& column, size_t rows, bool forbidsNul, char* out, std::string_view* views);

/// Takes valid UTF-16LE. `out` has room for 1.5 times the input.
bool columnToUtf8(const Column& column, size_t rows, char* out, std::string_view* views);

}  // namespace waybill
