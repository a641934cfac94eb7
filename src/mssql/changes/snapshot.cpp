#include "mssql/changes/snapshot.h"

#include <fmt/core.h>

#include <algorithm>

#include "mssql/source.h"

namespace waybill::mssql::changes {
namespace {

class TableSnapshot : public Snapshot {
 public:
  TableSnapshot(LinkPool& pool, SourceOptions options, SnapshotSteps steps, const Cancellation& cancellation)
      : pool_(pool), options_(std::move(options)), steps_(std::move(steps)), cancellation_(cancellation) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    std::optional<Shape> shape = steps_.describe(problems);
    if (!shape && problems.empty()) refuseChange();
    if (!shape) return std::nullopt;
    std::vector<ColumnReading> hidden = shape->readings;
    std::erase_if(hidden,
                  [](const ColumnReading& one) { return !one.described.name.starts_with(kHiddenPrefix); });
    rows_ = makeSource(pool_, options_, cancellation_, std::move(hidden));
    const std::optional<SourceTable> scanned = rows_->admit(problems);
    if (!scanned) return std::nullopt;

    positions_.clear();
    for (const SourceColumn& column : shape->table.columns) {
      const auto found = std::ranges::find(scanned->columns, column.name, &SourceColumn::name);
      if (column.type && (found == scanned->columns.end() || found->type != column.type)) refuseChange();
      positions_.push_back(found - scanned->columns.begin());
    }
    std::vector<std::string>& notes = shape->table.notes;
    for (const std::string& note : scanned->notes) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
    return std::move(shape->table);
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    // A second attempt may keep rows of the first, so it keeps its position too.
    if (!start_) start_ = steps_.start();
    ReadRequest scan = request;
    for (size_t& column : scan.columns) column = positions_.at(column);
    return rows_->read(scan, cancellation);
  }

  Position position() override {
    steps_.check(start_.value());
    return *start_;
  }

 private:
  [[noreturn]] void refuseChange() const {
    throw Error(ErrorKind::Transient,
                fmt::format("{} was altered as its snapshot began", options_.table.describe()));
  }

  LinkPool& pool_;
  const SourceOptions options_;
  const SnapshotSteps steps_;
  const Cancellation& cancellation_;
  std::unique_ptr<TableSource> rows_;
  std::vector<size_t> positions_;  ///< Of our columns among those of `rows_`.
  std::optional<Position> start_;
};

}  // namespace

std::unique_ptr<Snapshot> makeSnapshot(LinkPool& pool, SourceOptions options, SnapshotSteps steps,
                                       const Cancellation& cancellation) {
  return std::make_unique<TableSnapshot>(pool, std::move(options), std::move(steps), cancellation);
}

}  // namespace waybill::mssql::changes
