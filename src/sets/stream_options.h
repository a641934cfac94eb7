#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "ports/change_sink.h"
#include "ports/change_source.h"

namespace waybill::sets {

/// How the tables of a set are followed, rather than loaded. What is unset or empty has its default.
struct StreamOptions {
  StreamMode mode = StreamMode::Mirror;
  std::optional<Backend> backend;
  std::string captureInstance;
  std::optional<uint64_t> batchRows;
  std::optional<std::chrono::milliseconds> pollInterval;
  TableName offsetTable;

  bool operator==(const StreamOptions&) const = default;
};

}  // namespace waybill::sets
