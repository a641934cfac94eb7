#include "replicate/reshaped_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"

namespace waybill::replicate {
namespace {

/// One value, as many times as a batch needs it.
class Constant {
 public:
  explicit Constant(const std::optional<std::string>& value)
      : padded_(value.value_or("") + std::string(kStringPadding, '\0')), isNull_(!value) {}

  Column column(size_t rows) {
    values_.resize(std::max(rows, values_.size()), {padded_.data(), padded_.size() - kStringPadding});
    nulls_.resize(values_.size(), '\1');
    return {reinterpret_cast<const char*>(values_.data()), isNull_ ? nulls_.data() : nullptr};
  }

 private:
  std::string padded_;
  bool isNull_;
  std::vector<std::string_view> values_;
  std::string nulls_;
};

class ReshapedStream : public BatchStream {
 public:
  /// `constants` has an entry for each column: null for the next of `rows`.
  ReshapedStream(std::unique_ptr<BatchStream> rows, std::vector<std::unique_ptr<Constant>> constants)
      : rows_(std::move(rows)), constants_(std::move(constants)) {}

  const Batch* next() override {
    const Batch* read = rows_->next();
    if (read == nullptr) return nullptr;
    batch_.rows = read->rows;
    batch_.columns.clear();
    size_t kept = 0;
    for (const auto& constant : constants_)
      batch_.columns.push_back(constant ? constant->column(read->rows) : read->columns[kept++]);
    return &batch_;
  }
  void keepAlive() override { rows_->keepAlive(); }
  std::optional<uint64_t> countedRows() const override { return rows_->countedRows(); }

 private:
  std::unique_ptr<BatchStream> rows_;
  std::vector<std::unique_ptr<Constant>> constants_;
  Batch batch_;
};

class ReshapedSource : public TableSource {
 public:
  ReshapedSource(std::unique_ptr<TableSource> table, std::vector<ReshapedColumn> columns)
      : table_(std::move(table)), columns_(std::move(columns)) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    const std::optional<SourceTable> old = table_->admit(problems);
    if (!old) return std::nullopt;
    SourceTable table{old->name, old->serverVersion};
    indexes_.clear();
    for (const auto& [name, origin] : columns_) {
      const SourceColumn* kept = findNamed(old->columns, origin.column, &SourceColumn::name);
      if (kept == nullptr && !origin.column.empty())
        problems.add(fmt::format("{} has no column {}", old->name, origin.column));
      indexes_.push_back(kept == nullptr ? std::nullopt : std::optional<size_t>(kept - old->columns.data()));
      table.columns.push_back(
          kept == nullptr ? SourceColumn{name, "a constant", ColumnType{.kind = Kind::Text, .nullable = true}}
                          : SourceColumn{name, kept->declaredType, kept->type});
    }
    return table;
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    ReadRequest inner{.maxBlockBytes = request.maxBlockBytes};
    std::vector<std::unique_ptr<Constant>> constants;
    for (const size_t column : request.columns) {
      const std::optional<size_t>& index = indexes_[column];
      if (index) inner.columns.push_back(*index);
      constants.push_back(index ? nullptr : std::make_unique<Constant>(columns_[column].origin.constant));
    }
    // Constants alone still need the number of rows.
    if (inner.columns.empty()) inner.columns.push_back(0);
    return std::make_unique<ReshapedStream>(table_->read(inner, cancellation), std::move(constants));
  }

 private:
  const std::unique_ptr<TableSource> table_;
  const std::vector<ReshapedColumn> columns_;
  std::vector<std::optional<size_t>> indexes_;
};

}  // namespace

std::unique_ptr<TableSource> reshape(std::unique_ptr<TableSource> table,
                                     std::vector<ReshapedColumn> columns) {
  return std::make_unique<ReshapedSource>(std::move(table), std::move(columns));
}

}  // namespace waybill::replicate
