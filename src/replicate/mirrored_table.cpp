#include <fmt/core.h>

#include <algorithm>

#include "core/conversion.h"
#include "core/number_text.h"
#include "core/unicode.h"
#include "core/widening.h"
#include "replicate/followed_table.h"
#include "replicate/reshaped_source.h"

namespace waybill::replicate {
namespace {

bool isLive(Operation operation) {
  return operation == Operation::Insert || operation == Operation::AfterUpdate;
}

bool isHidden(const SelectedColumn& column) {
  return column.request.name.starts_with(kHiddenPrefix);
}

class MirroredTable : public FollowedTable {
 public:
  MirroredTable(const StreamContext& context, ChangeSource& changes, const TableName& name, LoadJob load)
      : FollowedTable(context, changes, name, std::move(load), "") {}

 private:
  TargetPlan planTarget(const TableShape& shape, Problems& problems) override {
    // Only the binlog has snapshots of an exact position, without which rows cannot be counted.
    if (shape.key.empty() && context_.job.backend != Backend::Binlog) {
      problems.add(
          fmt::format("{} has no primary key, or unique index without NULL, and a mirror needs one; add it, "
                      "or use --mode log with --key",
                      name().describe()));
    }
    TargetPlan plan = sink_->plan(shape.requests(), shape.design, problems);
    for (size_t i = 0; i < plan.columns.size(); ++i) {
      if (const auto& target = plan.columns[i]) conversionOf(shape, i, *target, problems);
    }
    return plan;
  }

  std::optional<Conversion> conversionOf(const TableShape& shape, size_t position, const TargetColumn& target,
                                         Problems& problems) const {
    const SourceColumn& source = shape.sourceOf(position);
    const ValueRules& rules = shape.selected[position].rules;
    // A deleted row may lack values, so `write` looks for NULL itself.
    ColumnType stored = target.type;
    stored.nullable = true;
    std::optional<Conversion> conversion = planConversion(source.type.value(), stored, rules, load_.timeZone);
    if (!conversion) {
      problems.add(fmt::format("column {}: {} cannot be loaded into {}", source.name, source.declaredType,
                               target.declaredType));
    } else if (std::ranges::count(shape.key, position) != 0 && mayMergeValues(*source.type, stored, rules)) {
      problems.add(fmt::format(
          "key column {} would be rounded or shifted into {}, so two rows could become one; keep it exactly",
          source.name, target.declaredType));
    }
    return conversion;
  }

  bool mayMergeValues(const ColumnType& from, const ColumnType& to, const ValueRules& rules) const {
    const bool isCoarser = from.isTime() && to.isTime() ? to.nanosPerTick() > from.nanosPerTick()
                                                        : !to.isString() && !holdsAll(to, from);
    return (rules.rounding != Rounding::Refuse && isCoarser) ||
           (from.zoned && !to.zoned && to.isTime() && !load_.timeZone.isUtc());
  }

  void openTarget() override {
    opened_ = sink_->open(shape_.requests(), shape_.design);
    Problems problems;
    conversions_.clear();
    for (size_t i = 0; i < opened_.columns.size(); ++i)
      conversions_.push_back(conversionOf(shape_, i, opened_.columns[i], problems).value_or(Conversion{}));
    problems.throwIfAny();
    converted_.columns.resize(conversions_.size());
  }

  bool canReplay() const override {
    return opened_.sameAsSource && shape_.selected.size() == shape_.table.columns.size() && !hasOptions();
  }

  bool hasOptions() const {
    return !load_.columns.empty() || load_.stringLength != 0 || load_.rules != ValueRules{};
  }

  /// Whether a new generation would be like the current one, which was made for `before` if that is known.
  bool keepsItsDesign(const TableShape* before) {
    Problems problems;
    const TargetPlan plan = planTarget(shape_, problems);
    problems.throwIfAny();
    // A collation, an index or a default matters to some targets only.
    if (before != nullptr && planTarget(*before, problems).createStatement != plan.createStatement)
      return false;
    const auto same = [](const std::optional<TargetColumn>& planned, const TargetColumn& present) {
      return planned.value().type == present.type;
    };
    return std::ranges::equal(plan.columns, sink_->open(shape_.requests(), shape_.design).columns, same);
  }

  bool alter(const TableShape* before, const std::vector<TableEvent::Origin>& origins) override {
    std::vector<ReshapedColumn> columns;
    bool keepsColumns = before == nullptr || before->selected.size() == shape_.selected.size();
    for (size_t i = 0; i < shape_.selected.size(); ++i) {
      const std::string& name = shape_.sourceOf(i).name;
      columns.push_back(
          {name, origins.empty() ? TableEvent::Origin{name} : origins.at(shape_.selected[i].sourceIndex)});
      keepsColumns =
          keepsColumns &&
          (before == nullptr || (columns.back().origin.column == name && before->sourceOf(i).name == name));
    }
    if (keepsColumns && keepsItsDesign(before)) {
      openTarget();
      commitNow();
      return true;
    }
    return !hasOptions() && std::ranges::none_of(shape_.selected, isHidden) && rebuild(std::move(columns));
  }

  /// From the mirror's own rows, which spares the source and keeps the table at its position.
  bool rebuild(std::vector<ReshapedColumn> columns) {
    LoadJob job = load_;
    job.source = job.target;
    job.sourceTable = job.targetTable;
    const auto rows =
        reshape(context_.target.source({.table = job.sourceTable, .quiet = true}, context_.cancellation),
                std::move(columns));
    try {
      runLoadInto(beginGeneration(), job, *rows);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Value && error.kind() != ErrorKind::Usage) throw;
      return false;
    }
    switchGeneration();
    return true;
  }

  void forgetRows(TableEvent::Kind why) override {
    if (why == TableEvent::Kind::Dropped) sink_->drop();
    if (why != TableEvent::Kind::Emptied) return;
    beginGeneration();
    switchGeneration();
  }

  Position fill(Snapshot& snapshot, const TableName& generation) override {
    LoadJob job = load_;
    std::erase_if(job.columns, [&](const ColumnOptions& options) {
      return findNamed(shape_.table.columns, options.name, &SourceColumn::name) == nullptr;
    });
    const uint64_t rows = runLoadInto(generation, job, snapshot);
    context_.monitor.update(name(), [&](TableProgress& progress) { progress.snapshotRows += rows; });
    return snapshot.position();
  }

  void write(const Changes& changes) override {
    converted_.rows = changes.rows.rows;
    for (size_t i = 0; i < conversions_.size(); ++i) {
      try {
        converted_.columns[i] = conversions_[i].apply(changes.rows.columns[i], converted_.rows);
      } catch (BadValue& bad) {
        bad.column = i;
        throw;
      }
      if (!opened_.columns[i].type.nullable) refuseLiveNulls(i, changes.operations);
    }
    sink_->add({converted_, changes.operations, changes.versions});
  }

  void audit(uint64_t sourceRows) override {
    if (const uint64_t found = sink_->countRows(); found != sourceRows) {
      requestSnapshot(fmt::format(
          "the mirror has {} rows and the table {}, as when a key gets a spelling that its collation takes "
          "for the same",
          formatCount(found), formatCount(sourceRows)));
    }
  }

  void refuseLiveNulls(size_t position, std::span<const Operation> operations) const {
    const Column& column = converted_.columns[position];
    for (size_t row = 0; column.nulls != nullptr && row < operations.size(); ++row) {
      if (column.isNull(row) && isLive(operations[row]))
        throw BadValue{"cannot go into a NOT NULL column of the mirror; run again with --resnapshot", row,
                       position};
    }
  }

  ChangeSink::Opened opened_;
  std::vector<Conversion> conversions_;
  Batch converted_;
};

}  // namespace

std::unique_ptr<FollowedTable> makeMirroredTable(const StreamContext& context, ChangeSource& changes,
                                                 const TableName& name, LoadJob load) {
  return std::make_unique<MirroredTable>(context, changes, name, std::move(load));
}

}  // namespace waybill::replicate
