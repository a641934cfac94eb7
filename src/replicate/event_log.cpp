#include "replicate/event_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/unicode.h"
#include "replicate/log_snapshot.h"

namespace waybill::replicate {
namespace {

std::string tokenOf(const TableName& table) {
  std::string token = lowerCase(table.describe());
  token.erase(token.find_last_not_of(' ') + 1);
  token.erase(0, token.find_first_not_of(' '));
  std::ranges::replace_if(
      token, [](char letter) { return letter == '.' || letter == '-' || letter == ' '; }, '_');
  return token;
}

SourceTable describeLog() {
  // The range of a DateTime64: 1900 to 2299.
  ColumnType time = ColumnType::timestamp(3, -2'208'988'800'000, 10'413'791'999'999);
  time.zoned = true;
  SourceTable table{.name = "the change log"};
  for (const std::string name :
       {"stream_id", "route_id", "pipeline_name", "source_schema", "source_table", "operation", "position",
        "sequence", "event_hash", "unique_key_hash", "unique_key_json", "payload_json", "before_json"})
    table.columns.push_back({"dpone_cdc_" + name, "String", ColumnType::of(Kind::Text)});
  table.columns[kOperation].declaredType = "LowCardinality(String)";
  table.columns.push_back({"dpone_cdc_deleted", "UInt8", ColumnType::integer(0, UINT8_MAX)});
  table.columns.push_back({"dpone_cdc_ingested_at", "DateTime64(3, 'UTC')", time});
  return table;
}

/// The events that dpone logged without saving its offset. They have no sequence, but of those with one
/// position, operation and key it has logged the first ones.
class LoggedEvents {
 public:
  explicit LoggedEvents(const LoggedColumns& columns)
      : key_(columns.names, columns.types, columns.key, {.upperCaseUuids = true, .lossy = true}) {}

  void add(const TextRow& event) {
    const auto cell = [&](LogColumn column) { return event.text(EventLog::table().columns[column].name); };
    ++counts_[fmt::format("{} {} {}", cell(kPosition), cell(kOperation), cell(kKeyJson))];
  }

  /// Whether the event is among them. Each answers for one.
  bool take(const LogEvent& event) {
    if (counts_.empty()) return false;
    std::string identity = fmt::format("{} {} ", event.place.position, nameOf(event.kind));
    key_.append(identity, *event.rows, event.row);
    const auto found = counts_.find(identity);
    if (found == counts_.end()) return false;
    if (--found->second == 0) counts_.erase(found);
    return true;
  }

 private:
  const RowJson key_;
  std::unordered_map<std::string, size_t> counts_;
};

class Formatter : public EventLog {
 public:
  Formatter(const LogIdentity& identity, const LoggedColumns& columns)
      : table_(identity.source), columns_(columns), rows_(identity, columns), logged_(columns) {}

  void skip(const std::vector<TextRow>& events) override {
    for (const TextRow& event : events) logged_.add(event);
  }

  uint64_t format(const Changes& changes, const ChangeSource& source, const Emit& emit) override {
    uint64_t skipped = 0;
    for (size_t row = 0; row < changes.rows.rows; ++row) {
      const Operation operation = changes.operations[row];
      if (operation == Operation::BeforeUpdate) continue;
      source.spell(changes.versions[row], place_);
      LogEvent event{operation == Operation::Insert   ? EventKind::Insert
                     : operation == Operation::Delete ? EventKind::Delete
                                                      : EventKind::Update,
                     place_, &changes.rows, row};
      if (row > 0 && changes.operations[row - 1] == Operation::BeforeUpdate) event.beforeRow = row - 1;
      if (logged_.take(event)) {
        ++skipped;
      } else if (event.beforeRow && movesKey(changes.rows, row)) {
        // Whoever reads the log key by key must learn that the old one is gone.
        rows_.add({EventKind::Delete, place_, &changes.rows, row - 1});
        rows_.add({EventKind::Insert, place_, &changes.rows, row});
      } else {
        rows_.add(event);
      }
      if (rows_.isFull()) emit(rows_.take());
    }
    if (!rows_.isEmpty()) emit(rows_.take());
    return skipped;
  }

  void formatTruncation(const std::string& position, const Emit& emit) override {
    rows_.add({EventKind::Truncate, {position, std::string(kTruncationSequence)}});
    emit(rows_.take());
  }

  std::unique_ptr<TableSource> eventsOf(LoggedSnapshot snapshot) override {
    return snapshotEvents(rows_, columns_, table_, std::move(snapshot));
  }

 private:
  bool movesKey(const Batch& rows, size_t afterRow) {
    keys_.clear();
    rows_.key().append(keys_, rows, afterRow - 1);
    const size_t size = keys_.size();
    rows_.key().append(keys_, rows, afterRow);
    return keys_.compare(0, size, keys_, size) != 0;
  }

  const TableName table_;
  const LoggedColumns columns_;
  LogRows rows_;
  LoggedEvents logged_;
  EventPlace place_;
  std::string keys_;
};

}  // namespace

std::string_view LogIdentity::backendId() const {
  return backend == Backend::Cdc              ? "mssql_cdc"
         : backend == Backend::ChangeTracking ? "mssql_change_tracking"
                                              : "mariadb_binlog";
}

std::string LogIdentity::routeId() const {
  return fmt::format("{}_to_clickhouse__cdc", backend == Backend::Binlog ? "mariadb" : "mssql");
}

std::string LogIdentity::streamId() const {
  return fmt::format("{}__{}__{}", routeId(), tokenOf(source), tokenOf(target));
}

const SourceTable& EventLog::table() {
  static const SourceTable table = describeLog();
  return table;
}

std::unique_ptr<EventLog> EventLog::make(const LogIdentity& identity, const LoggedColumns& columns) {
  return std::make_unique<Formatter>(identity, columns);
}

}  // namespace waybill::replicate
