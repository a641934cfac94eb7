#include "mssql/tds/row_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "mssql/tds/row_too_large.h"
#include "mssql/tds/tokens.h"
#include "mssql/tds/wire_error.h"

// The functions that read a value take its first byte and the end of what has arrived. They return the
// byte after the value, or null if it has not arrived in full.
//
// They may read a length that lies beyond the end, which the buffer's padding makes safe. The value then
// cannot fit either, so one comparison covers both.

namespace waybill::tds {
namespace {

using Step = RowReader::Step;

constexpr size_t kMaxBlockRows = 1024;
constexpr size_t kMaxBlockCells = 16384;
/// Blocks start small, so that a short result costs little memory.
constexpr size_t kFirstBlockRows = 16;
/// One cache line between columns, so that a row's cells do not compete for the same cache set.
constexpr size_t kStrideSlack = 4;
constexpr size_t kTextTimestampSize = 8;
constexpr Cell kNull{nullptr, 0};

Step sizesOf(const TypeInfo& type) {
  const Framing framing = type.framing();
  // Babelfish drops the leading zeros of a decimal.
  if (type.id == TypeId::DecimalN || type.id == TypeId::NumericN) return {framing, 1, kMaxDecimalSize - 1};
  if (framing == Framing::Fixed || framing == Framing::ByteLength) return {framing, type.maxLength, 0};
  return {framing, 0, framing == Framing::ShortLength ? type.maxLength : UINT32_MAX};
}

Step planFor(const TypeInfo& type) {
  Step step = sizesOf(type);
  if (step.framing == Framing::Fixed && step.leastSize != 0) {
    step.leastLength = step.onlyLength = 0;
    step.impliedSize = step.wireBytes = step.leastSize;
  } else if (step.framing == Framing::ByteLength && step.leastSize != 0) {
    step.lengthBytes = 1;
    step.lengthMask = UINT8_MAX;
    step.leastLength = step.leastSize;
    step.extraLength = step.extraSize;
    if (step.extraSize == 0) step.onlyLength = step.leastSize;
    step.wireBytes = 1 + step.leastSize;
  } else if (step.framing == Framing::ShortLength) {
    step.lengthBytes = 2;
    step.lengthMask = UINT16_MAX;
    step.leastLength = 0;
    step.extraLength = std::min<uint32_t>(step.extraSize, kShortLengthNull - 1);
  }
  return step;
}

[[noreturn, gnu::cold]] void failSize(size_t size) {
  throw WireError::malformed(fmt::format("a value of {} bytes does not fit the type of its column", size));
}

template <class Length, Length kNullLength>
[[gnu::always_inline]] inline char* readCounted(const Step& step, char* at, const char* end, Cell& cell) {
  const auto length = loadUnaligned<Length>(at);
  at += sizeof length;
  if (length == kNullLength) {
    cell = kNull;
    return at <= end ? at : nullptr;
  }
  const size_t size = length;
  if (static_cast<ptrdiff_t>(size) > end - at) [[unlikely]]
    return nullptr;
  if (size - step.leastSize > step.extraSize) [[unlikely]]
    failSize(size);
  cell = {at, size};
  return at + size;
}

char* readTextPointer(const Step& step, char* at, const char* end, Cell& cell) {
  if (at == end) return nullptr;
  const auto pointerSize = loadUnaligned<uint8_t>(at++);
  if (pointerSize == 0) {
    cell = kNull;
    return at;
  }
  const size_t skipped = pointerSize + kTextTimestampSize;
  if (static_cast<ptrdiff_t>(skipped) > end - at) return nullptr;
  return readCounted<uint32_t, UINT32_MAX>(step, at + skipped, end, cell);
}

/// The cell gets the value's whole size and the start of its first chunk.
[[gnu::always_inline]] inline char* readChunked(char* at, const char* end, Cell& cell) {
  const auto declared = loadUnaligned<uint64_t>(at);
  at += sizeof declared;
  if (at > end) return nullptr;
  if (declared == kChunkedNull) {
    cell = kNull;
    return at;
  }
  const char* first = at + sizeof(uint32_t);
  size_t total = 0;
  uint32_t size = 0;
  do {
    size = loadUnaligned<uint32_t>(at);
    at += sizeof size;
    if (static_cast<ptrdiff_t>(size) > end - at) return nullptr;
    at += size;
    total += size;
  } while (size != 0);
  if (declared != kChunkedUnknownSize && declared != total) [[unlikely]] {
    throw WireError::malformed("the chunks of a value do not add up to its size");
  }
  cell = {first, total};
  return at;
}

uint32_t chunkSize(const char* chunk) {
  return loadUnaligned<uint32_t>(chunk - sizeof(uint32_t));
}

/// Moves the later chunks of a value up against the first, over the lengths between them.
void joinChunks(char* first) {
  char* joinedEnd = first + chunkSize(first);
  const char* chunk = joinedEnd + sizeof(uint32_t);
  for (uint32_t size = chunkSize(chunk); size != 0; size = chunkSize(chunk)) {
    std::memmove(joinedEnd, chunk, size);
    joinedEnd += size;
    chunk += size + sizeof(uint32_t);
  }
}

/// A chain of comparisons, commonest first, is predicted better than the jump table of a switch.
[[gnu::always_inline]] inline char* readValue(const Step& step, char* at, const char* end, Cell& cell,
                                              std::vector<char*>& unjoined) {
  if (step.framing == Framing::Fixed) {
    const size_t size = step.leastSize;
    cell = {size != 0 ? at : nullptr, size};
    return at + size <= end ? at + size : nullptr;
  }
  if (step.framing == Framing::ByteLength) return readCounted<uint8_t, 0>(step, at, end, cell);
  if (step.framing == Framing::ShortLength)
    return readCounted<uint16_t, kShortLengthNull>(step, at, end, cell);
  if (step.framing == Framing::Chunked) {
    char* next = readChunked(at, end, cell);
    if (next != nullptr && !cell.isNull() && chunkSize(cell.data) != cell.size) {
      unjoined.push_back(at + (cell.data - at));
    }
    return next;
  }
  return step.framing == Framing::LongLength ? readCounted<uint32_t, 0>(step, at, end, cell)
                                             : readTextPointer(step, at, end, cell);
}

/// Reads the usual values of every type with the same instructions. With `kForeseeable`, the next cell need
/// not wait for the length of this one if its type has one size, but the columns must come in a fixed order.
template <bool kForeseeable>
[[gnu::always_inline]] inline char* readCell(const Step& step, char* at, const char* end, Cell& cell,
                                             std::vector<char*>& unjoined) {
  const uint32_t length = loadUnaligned<uint32_t>(at) & step.lengthMask;
  char* const data = at + step.lengthBytes;
  if (kForeseeable && length == step.onlyLength) [[likely]] {
    cell = {data, step.leastSize};
    at += step.wireBytes;
  } else if (length - step.leastLength <= step.extraLength) [[likely]] {
    cell = {data, length + step.impliedSize};
    at = data + cell.size;
  } else {
    return readValue(step, at, end, cell, unjoined);
  }
  return at <= end ? at : nullptr;
}

/// A row that has not arrived in full is read again from its start. Asking for half as much again each
/// time keeps the total work linear in its size.
void awaitRestOfRow(MessageReader& in, size_t maxRowBytes) {
  constexpr size_t kSmallRow = 4096;
  const size_t arrived = in.available().size();
  if (arrived >= maxRowBytes) throw RowTooLarge(maxRowBytes);
  in.await(std::min(arrived + (arrived < kSmallRow ? 1 : arrived / 2), maxRowBytes));
  if (in.available().size() == arrived) throw WireError::malformed("it ends within a row");
}

}  // namespace

RowReader::RowReader(std::vector<ColumnInfo> columns, size_t maxRowBytes)
    : columns_(std::move(columns)), maxRowBytes_(maxRowBytes) {
  neverNull_.resize((columns_.size() + 63) / 64);
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (steps_.emplace_back(planFor(columns_[i].type)).impliedSize != 0)
      neverNull_[i / 64] |= uint64_t{1} << i % 64;
  }
}

RowBlock RowReader::readBlock(MessageReader& in) {
  if (columns_.empty()) throw WireError::malformed("a row has no columns");
  if (rows_ == maxRows_) growBlock();
  while ((rows_ = readArrivedRows(in)) == 0) awaitRestOfRow(in, maxRowBytes_);
  return {.columns = columns_, .rows = rows_, .cells = cells_.data(), .stride = stride_};
}

void RowReader::skipValue(MessageReader& in, const TypeInfo& type, size_t maxBytes) {
  Cell cell{};
  std::vector<char*> unjoined;
  while (true) {
    const std::span<char> bytes = in.available();
    if (const char* next =
            readValue(planFor(type), bytes.data(), bytes.data() + bytes.size(), cell, unjoined)) {
      in.consume(next - bytes.data());
      return;
    }
    awaitRestOfRow(in, maxBytes);
  }
}

void RowReader::growBlock() {
  const size_t limit = std::clamp<size_t>(kMaxBlockCells / steps_.size(), 1, kMaxBlockRows);
  maxRows_ = std::min(limit, maxRows_ == 0 ? kFirstBlockRows : kMaxBlockRows);
  stride_ = maxRows_ + kStrideSlack;
  cells_.resize(stride_ * steps_.size());
}

[[gnu::always_inline]] inline char* RowReader::readRow(char* at, const char* end, Cell* cells) {
  const size_t stride = stride_;
  for (const Step& step : steps_) {
    at = readCell<true>(step, at, end, *cells, unjoined_);
    if (at == nullptr) [[unlikely]]
      break;
    cells += stride;
  }
  return at;
}

/// Visits only the cells that are there, which takes no branch for each NULL.
[[gnu::always_inline]] inline char* RowReader::readBitmapRow(char* at, const char* end, Cell* cells) {
  const std::span<const Step> steps = steps_;
  const size_t stride = stride_;
  const char* const bitmap = at;
  const auto bitmapSize = (std::ssize(steps) + 7) / 8;
  if (bitmapSize > end - at) return nullptr;
  at += bitmapSize;
  for (size_t i = 0; i < steps.size(); ++i) cells[i * stride] = kNull;
  for (size_t first = 0; first < steps.size(); first += 64) {
    const auto nulls = loadUnaligned<uint64_t>(bitmap + first / 8);
    if ((nulls & neverNull_[first / 64]) != 0) [[unlikely]]
      throw WireError::malformed("a NULL in a column whose type has none");
    const uint64_t columns = ~uint64_t{0} >> (64 - std::min<size_t>(steps.size() - first, 64));
    for (uint64_t present = ~nulls & columns; present != 0; present &= present - 1) {
      const size_t i = first + std::countr_zero(present);
      at = readCell<false>(steps[i], at, end, cells[i * stride], unjoined_);
      if (at == nullptr) [[unlikely]]
        return nullptr;
    }
  }
  return at;
}

size_t RowReader::readArrivedRows(MessageReader& in) {
  const std::span<char> bytes = in.available();
  const char* end = bytes.data() + bytes.size();
  char* at = bytes.data();
  size_t rows = 0;
  for (; rows < maxRows_ && at < end; ++rows) {
    char* next = nullptr;
    if (static_cast<Token>(*at) == Token::Row) {
      next = readRow(at + 1, end, &cells_[rows]);
    } else if (static_cast<Token>(*at) == Token::NullBitmapRow) {
      next = readBitmapRow(at + 1, end, &cells_[rows]);
    }
    if (next == nullptr) break;
    // Joining overwrites lengths, so it waits until the row will not be read again.
    if (!unjoined_.empty()) [[unlikely]] {
      std::for_each(unjoined_.begin(), unjoined_.end(), joinChunks);
      unjoined_.clear();
    }
    at = next;
  }
  unjoined_.clear();
  in.consume(at - bytes.data());
  return rows;
}

}  // namespace waybill::tds
