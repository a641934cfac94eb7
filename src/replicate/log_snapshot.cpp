#include "replicate/log_snapshot.h"

#include <fmt/core.h>

namespace waybill::replicate {
namespace {

struct Origin {
  LogRows& events;
  const LoggedColumns& columns;
  TableName table;
  LoggedSnapshot snapshot;
};

class EventStream : public BatchStream {
 public:
  EventStream(const Origin& origin, std::vector<size_t> wanted, std::unique_ptr<BatchStream> rows)
      : origin_(origin), wanted_(std::move(wanted)), rows_(std::move(rows)) {}

  const Batch* next() override {
    LogRows& events = origin_.events;
    if (!place_) begin();
    while (read_ != nullptr && !events.isFull()) {
      if (row_ < read_->rows) {
        addRow();
      } else {
        read_ = rows_->next();
        row_ = 0;
      }
    }
    if (events.isEmpty()) return nullptr;
    const Batch& all = events.take();
    batch_.rows = all.rows;
    batch_.columns.clear();
    for (const size_t column : wanted_) batch_.columns.push_back(all.columns[column]);
    return &batch_;
  }

  void keepAlive() override { rows_->keepAlive(); }

  std::optional<uint64_t> countedRows() const override {
    const std::optional<uint64_t> rows = rows_->countedRows();
    return rows && origin_.snapshot.replacesRows ? *rows + 1 : rows;
  }

 private:
  void begin() {
    read_ = rows_->next();
    place_ = {origin_.snapshot.position(), std::string(kSnapshotSequence)};
    if (origin_.snapshot.replacesRows)
      origin_.events.add({EventKind::Truncate, {place_->position, std::string(kTruncationSequence)}});
  }

  void addRow() {
    try {
      origin_.events.add({EventKind::Insert, place_.value(), read_, row_++});
    } catch (const BadValue& bad) {
      throw Error(ErrorKind::Value, fmt::format("column {} of {}: the value {} {}",
                                                origin_.columns.names[bad.column], origin_.table.describe(),
                                                describeValue(origin_.columns.types[bad.column],
                                                              read_->columns[bad.column], bad.row),
                                                bad.reason));
    }
  }

  const Origin& origin_;
  const std::vector<size_t> wanted_;
  const std::unique_ptr<BatchStream> rows_;
  std::optional<EventPlace> place_;
  const Batch* read_ = nullptr;
  size_t row_ = 0;
  Batch batch_;
};

class EventSource : public TableSource {
 public:
  explicit EventSource(Origin origin) : origin_(std::move(origin)) {}

  std::optional<SourceTable> admit(Problems& /*problems*/) override {
    SourceTable table = EventLog::table();
    table.name = origin_.table.describe();
    return table;
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    const ReadRequest rows{.columns = origin_.snapshot.columns,
                           .maxBlockBytes = request.maxBlockBytes,
                           .maxConnections = request.maxConnections};
    return std::make_unique<EventStream>(origin_, request.columns,
                                         origin_.snapshot.rows.read(rows, cancellation));
  }

 private:
  const Origin origin_;
};

}  // namespace

std::unique_ptr<TableSource> snapshotEvents(LogRows& events, const LoggedColumns& columns,
                                            const TableName& table, LoggedSnapshot snapshot) {
  return std::make_unique<EventSource>(Origin{events, columns, table, std::move(snapshot)});
}

}  // namespace waybill::replicate
