#pragma once

#include <array>
#include <optional>

#include "replicate/event_log.h"
#include "replicate/log_hash.h"
#include "replicate/log_json.h"

namespace waybill::replicate {

/// The columns of `EventLog::table()`.
enum LogColumn : size_t {
  kStreamId,
  kRouteId,
  kPipelineName,
  kSourceSchema,
  kSourceTable,
  kOperation,
  kPosition,
  kSequence,
  kEventHash,
  kKeyHash,
  kKeyJson,
  kPayloadJson,
  kBeforeJson,
  kDeleted,
  kIngestedAt,
};

enum class EventKind { Insert, Update, Delete, Truncate };

std::string_view nameOf(EventKind kind);

struct LogEvent {
  EventKind kind = EventKind::Insert;
  const EventPlace& place;
  const Batch* rows = nullptr;  ///< Null for Truncate.
  size_t row = 0;
  std::optional<size_t> beforeRow;
};

/// Gathers events as rows of a log.
class LogRows {
 public:
  LogRows(const LogIdentity& identity, const LoggedColumns& columns);

  /// Throws BadValue.
  void add(const LogEvent& event);
  bool isEmpty() const { return spans_.empty(); }
  bool isFull() const;
  /// Takes the events out. The batch lives until the next `add`.
  const Batch& take();

  const RowJson& key() const { return key_; }

 private:
  struct Span {
    size_t start = 0;
    size_t size = 0;
  };
  static constexpr size_t kVaryingColumns = kDeleted - kOperation;

  const RowJson payload_;
  const RowJson key_;
  std::array<std::string, kOperation> constants_;  ///< Padded.
  std::string afterData_;
  std::string afterSequence_;
  Sha256 hash_;

  /// For each event: the object that its hash is of, which holds most of its columns, and the two hashes.
  std::string text_;
  std::vector<std::array<Span, kVaryingColumns>> spans_;
  std::vector<int64_t> deleted_;

  std::array<std::vector<std::string_view>, kDeleted> strings_;
  std::vector<int64_t> ingestedAt_;
  int64_t lastIngestedAt_ = 0;
  Batch batch_;
};

}  // namespace waybill::replicate
