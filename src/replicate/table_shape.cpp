#include "replicate/table_shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "core/widening.h"
#include "load/design_plan.h"

namespace waybill::replicate {
namespace {

std::string optionsOf(const SelectedColumn& column, const SourceColumn& source) {
  const ValueRules& rules = column.rules;
  return fmt::format("{:d}{:d}{:d}{:d}{:d}{:d}{}", static_cast<int>(rules.rounding), rules.pad,
                     static_cast<int>(rules.offsets), static_cast<int>(rules.zeroDates),
                     rules.nullsEmptyStrings, column.request.sourceType.kind != source.type.value().kind,
                     column.request.declaredType);
}

}  // namespace

std::vector<size_t> TableShape::sourceIndexes() const {
  std::vector<size_t> indexes;
  indexes.reserve(selected.size());
  for (const SelectedColumn& column : selected) indexes.push_back(column.sourceIndex);
  return indexes;
}

std::vector<ColumnRequest> TableShape::requests() const {
  std::vector<ColumnRequest> requests;
  requests.reserve(selected.size());
  for (const SelectedColumn& column : selected) requests.push_back(column.request);
  return requests;
}

std::vector<Checkpoint::Column> TableShape::stored() const {
  std::vector<Checkpoint::Column> columns;
  for (size_t i = 0; i < selected.size(); ++i) {
    const SourceColumn& source = sourceOf(i);
    columns.push_back({source.name, source.declaredType, source.type.value(), selected[i].request.name,
                       optionsOf(selected[i], source)});
  }
  return columns;
}

std::vector<std::string> TableShape::keyNames() const {
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const size_t position : key) names.push_back(sourceOf(position).name);
  return names;
}

TableShape shapeOf(const ReplicateJob& job, const LoadJob& load, SourceTable table, bool isNew,
                   Problems& problems) {
  if (!table.design.keyIsUnique) table.design.key.clear();
  const auto isSameName = [](const std::string& one, const std::string& other) {
    return foldCase(one) == foldCase(other);
  };
  // A source that stands a hidden column in for one of the key checks the user's key itself.
  const auto isHidden = [](const std::string& name) { return name.starts_with(kHiddenPrefix); };
  if (const std::vector<std::string>& key = load.design.key; !key.empty() && job.mode == StreamMode::Log) {
    table.design = {.key = key, .keyIsUnique = true};
  } else if (!key.empty() && std::ranges::none_of(table.design.key, isHidden) &&
             !std::ranges::is_permutation(key, table.design.key, isSameName)) {
    problems.add(fmt::format("unique_key is not the key of {}, by which its mirror is kept; leave it out",
                             table.name));
  }
  LoadJob present = load;
  std::erase_if(present.columns, [&](const ColumnOptions& options) {
    return (job.sharesColumnOptions || (options.exclude && !isNew)) &&
           findNamed(table.columns, options.name, &SourceColumn::name) == nullptr;
  });

  TableShape shape{.selected = selectColumns(present, table, nullptr, problems)};
  shape.design = planDesign(present, table, shape.selected);
  for (const std::string& name : table.design.key) {
    const SourceColumn* column = findNamed(table.columns, name, &SourceColumn::name);
    const auto found = std::ranges::find_if(
        shape.selected, [&](const SelectedColumn& one) { return &table.columns[one.sourceIndex] == column; });
    if (found == shape.selected.end()) {
      problems.add(fmt::format("the key column {} of {} is not among the columns that are followed", name,
                               table.name));
    } else {
      shape.key.push_back(found - shape.selected.begin());
    }
  }
  shape.table = std::move(table);
  return shape;
}

ShapeChange compareShapes(const Checkpoint& before, const TableShape& now) {
  using Change = ShapeChange::Kind;
  ShapeChange worst;
  const auto note = [&](Change kind, std::string description) {
    if (kind > worst.kind) worst = {kind, std::move(description)};
  };
  const std::vector<Checkpoint::Column> columns = now.stored();
  for (const Checkpoint::Column& old : before.columns) {
    const auto same = std::ranges::find(columns, old.name, &Checkpoint::Column::name);
    if (same == columns.end()) {
      const bool exists = std::ranges::count(now.table.columns, old.name, &SourceColumn::name) != 0;
      note(exists ? Change::Extended : Change::Lossy,
           fmt::format("column {} {}", old.name, exists ? "is now excluded" : "was dropped or renamed"));
    } else if (same->type != old.type || same->declaredType != old.declaredType) {
      // A column that no longer takes NULL had none.
      ColumnType values = old.type;
      values.nullable = false;
      note(holdsAll(same->type, values) ? Change::Widened : Change::Lossy,
           fmt::format("column {} changed from {} to {}", old.name, old.declaredType, same->declaredType));
    }
    if (same != columns.end() && (same->targetName != old.targetName || same->options != old.options))
      note(Change::Extended, fmt::format("the options of column {} changed", old.name));
  }
  for (const Checkpoint::Column& column : columns) {
    if (std::ranges::count(before.columns, column.name, &Checkpoint::Column::name) == 0)
      note(Change::Extended, fmt::format("column {} was added", column.name));
  }
  if (before.key != now.keyNames()) note(Change::Lossy, "the key changed");
  return worst;
}

}  // namespace waybill::replicate
