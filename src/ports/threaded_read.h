#pragma once

// For sources whose protocol pushes rows, or that read a table on several connections.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "ports/table_source.h"

namespace waybill {

/// Hands a batch to the stream, and returns once it has been used. Throws if the stream has been given up.
using EmitBatch = std::function<void(const Batch&)>;

/// Reads its share of the rows. It may return only if it has emitted all of them; any doubt is an exception.
using PartReader = std::function<void(const EmitBatch& emit, const Cancellation& cancellation)>;

/// Runs each reader on a thread of its own, and gives their batches in any order. `atEnd` runs on the
/// caller's thread once all have returned, and may throw. Destroying the stream cancels and joins them.
std::unique_ptr<BatchStream> readOnThreads(std::vector<PartReader> readers, std::function<void()> atEnd,
                                           std::optional<uint64_t> countedRows,
                                           const Cancellation& cancellation);

/// How many connections a table of about `rows` rows is worth, up to `most`.
uint32_t readersFor(uint64_t rows, uint32_t most);

/// Up to `parts - 1` rising bounds that split the keys from `least` to `greatest` evenly. Read the first
/// part as `key < bound` and the last as `key >= bound`, so that no key can be missed.
std::vector<Int128> splitKeys(Int128 least, Int128 greatest, uint32_t parts);

}  // namespace waybill
