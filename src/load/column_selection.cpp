#include "load/column_selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text_form.h"
#include "core/unicode.h"

namespace waybill {
namespace {

using OptionsByColumn = std::map<const SourceColumn*, ColumnOptions>;

OptionsByColumn matchOptions(const LoadJob& job, const SourceTable& source, Problems& problems) {
  OptionsByColumn matched;
  for (const ColumnOptions& options : job.columns) {
    const SourceColumn* column = findNamed(source.columns, options.name, &SourceColumn::name);
    if (column == nullptr) {
      problems.add(fmt::format("`columns` names {}, and {} has no such column", options.name, source.name));
    } else if (!matched.emplace(column, options).second) {
      problems.add(fmt::format("`columns` names {} twice", column->name));
    }
  }
  return matched;
}

/// By its name in the source, or else by its new one.
const SourceColumn* findWindowColumn(const std::string& name, const SourceTable& source,
                                     const OptionsByColumn& matched, Problems& problems) {
  const SourceColumn* column = findNamed(source.columns, name, &SourceColumn::name);
  for (const auto& [renamed, options] : matched) {
    if (column == nullptr && foldCase(options.rename) == foldCase(name)) column = renamed;
  }
  if (column == nullptr) {
    problems.add(fmt::format("{} has no column {} for the window", source.name, name));
  } else if (!column->type || !column->type->isTime()) {
    problems.add(fmt::format("the window column {} is {}, not a date or time", name, column->declaredType));
  } else if (matched.contains(column) && matched.at(column).exclude) {
    problems.add(fmt::format("the window column {} cannot be excluded", name));
  } else {
    return column;
  }
  return nullptr;
}

bool isReadable(const SourceColumn& column, const ColumnOptions& options, bool sameDatabase,
                Problems& problems) {
  if (column.type && (column.nested == options.asJson || (column.nested && sameDatabase))) return true;
  std::string_view advice = "`as: json` is only for Array, Map, Tuple, JSON and their like";
  if (column.nested)
    advice =
        "to load it as JSON text, set `as: json` for it under `columns` in a manifest (--as-json), or "
        "exclude it";
  if (!column.type)
    advice = "waybill cannot read that type, so exclude the column or cast it in `source.query`";
  problems.add(fmt::format("column {} is {}; {}", column.name, column.declaredType, advice));
  return false;
}

ValueRules withDefaults(ValueRules rules, const ValueRules& defaults) {
  if (rules.rounding == Rounding::Refuse) rules.rounding = defaults.rounding;
  if (rules.offsets == Offsets::Refuse) rules.offsets = defaults.offsets;
  if (rules.zeroDates == ZeroDates::Refuse) rules.zeroDates = defaults.zeroDates;
  rules.pad = rules.pad || defaults.pad;
  rules.nullsEmptyStrings = rules.nullsEmptyStrings || defaults.nullsEmptyStrings;
  return rules;
}

/// Counted in UTF-16 units, so that no database doubles it for the characters that take two.
ColumnType textOfLength(uint32_t length, bool nullable) {
  return {.kind = Kind::Text, .nullable = nullable, .maxBytes = length * 2, .codePage = ColumnType::kUtf16};
}

/// The values that a new column must hold, once the user's options are applied.
ColumnType wantedValues(ColumnType type, const ColumnOptions& options, const ValueRules& rules,
                        uint32_t stringLength) {
  if (type.zeroDates && rules.zeroDates == ZeroDates::Null) {
    type.nullable = true;
    type.zeroDates = false;
  }
  if (rules.nullsEmptyStrings && type.isString() && !type.fixedLength) type.nullable = true;
  if (rules.offsets == Offsets::Drop) type.keepsOffset = false;
  const bool asText = options.asText || (type.keepsOffset && rules.offsets == Offsets::Text) ||
                      (type.zeroDates && rules.zeroDates == ZeroDates::Text);
  if (asText && type.kind == Kind::Binary) type = textOfLength(type.maxBytes, type.nullable);
  if (asText && !type.isString()) type = textOfLength(textFormLength(type), type.nullable);

  const uint32_t length = options.length != 0          ? options.length
                          : type.mostCharacters() == 0 ? stringLength
                                                       : 0;
  if (length == 0 || !type.isString()) return type;
  if (type.kind == Kind::Text) return textOfLength(length, type.nullable);
  return {.kind = Kind::Binary, .nullable = type.nullable, .maxBytes = length};
}

SelectedColumn select(const LoadJob& job, const SourceColumn& column, const ColumnOptions& options,
                      Problems& problems) {
  const ValueRules rules = withDefaults(options.rules, job.rules);
  ColumnRequest request{options.rename.empty() ? column.name : options.rename,
                        wantedValues(column.type.value(), options, rules, job.stringLength), options.type};
  if (options.length != 0 && !request.sourceType.isString())
    problems.add(
        fmt::format("column {} is {}, and `length` is only for strings", column.name, column.declaredType));
  const bool asksForNothing =
      options.type.empty() && !options.asJson && !options.asText && request.sourceType == column.type;
  if (job.source.kind == job.target.kind && asksForNothing) request.nativeType = column.declaredType;
  return {.request = std::move(request), .rules = rules};
}

}  // namespace

std::vector<SelectedColumn> selectColumns(const LoadJob& job, const SourceTable& source,
                                          const TargetTable* target, Problems& problems) {
  const OptionsByColumn matched = matchOptions(job, source, problems);
  const SourceColumn* window =
      job.window ? findWindowColumn(job.window->column, source, matched, problems) : nullptr;
  const auto targetHas = [&](const std::string& name) {
    const auto same = [&](const std::string& other) { return foldCase(other) == foldCase(name); };
    return target != nullptr && std::any_of(target->columnNames.begin(), target->columnNames.end(), same);
  };

  std::vector<SelectedColumn> selected;
  std::map<std::string, std::string> takenNames;
  const bool namesHaveCase = job.target.kind == Database::ClickHouse;
  size_t wanted = 0;
  for (size_t index = 0; index < source.columns.size(); ++index) {
    const SourceColumn& column = source.columns[index];
    const bool named = matched.contains(&column);
    const ColumnOptions options = named ? matched.at(&column) : ColumnOptions{};
    if (options.exclude || (column.onRequest && !named && &column != window && !targetHas(column.name)))
      continue;
    ++wanted;
    if (!isReadable(column, options, job.source.kind == job.target.kind, problems)) continue;

    SelectedColumn chosen = select(job, column, options, problems);
    const std::string& name = chosen.request.name;
    if (const auto [taken, isNew] = takenNames.emplace(namesHaveCase ? name : foldCase(name), column.name);
        !isNew) {
      problems.add(fmt::format("columns {} and {} would both go into {}; rename or exclude one",
                               taken->second, column.name, name));
      continue;
    }
    chosen.sourceIndex = index;
    chosen.isWindow = &column == window;
    selected.push_back(std::move(chosen));
  }
  if (wanted == 0) problems.add("every column is excluded, so there is nothing to load");
  return selected;
}

}  // namespace waybill
