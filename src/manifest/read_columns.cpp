#include <map>

#include "manifest/choices.h"
#include "manifest/sections.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

ValueRules readRules(const Field& section, ValueRules rules) {
  if (section["pad"].given()) rules.pad = section["pad"].flag();
  return withRules(rules, section["rounding"].text(), section["offsets"].text(), section["zero_dates"].text(),
                   section["empty_strings"].text());
}

ColumnOptions readColumn(const Field& column, const ValueRules& defaults) {
  return {.name = column.key(),
          .exclude = column["exclude"].flag(),
          .rename = column["rename"].text(),
          .type = std::string(trim(column["type"].text())),
          .asJson = column["as"].text() == "json",
          .asText = column["as"].text() == "text",
          .length = static_cast<uint32_t>(column["length"].count().value_or(0)),
          .rules = readRules(column, defaults)};
}

}  // namespace

void readColumns(const Field& root, LoadJob& job) {
  job.rules = readRules(root["column_defaults"], {});
  std::vector<ColumnOptions>& columns = job.columns;
  std::map<std::string, size_t> positions;
  const auto named = [&](const std::string& name) -> ColumnOptions& {
    const auto [position, isNew] = positions.emplace(name, columns.size());
    if (isNew) columns.push_back({.name = name, .rules = job.rules});
    return columns[position->second];
  };

  for (const Field& column : root["columns"].children()) {
    const std::string type = column["type"].text();
    if (type.find('(') != std::string::npos && type.find(')') == std::string::npos) {
      column["type"].complain("has no closing ); inside { }, put a type with a comma in quotes");
    }
    if (!type.empty() && column["length"].given())
      column["length"].complain("does not go with type; keep one");
    named(column.key()) = readColumn(column, job.rules);
  }
  for (const Field& excluded : root["source"]["options"]["exclude_columns"].children()) {
    named(excluded.text()).exclude = true;
  }
  for (const Field& column : root["sink"]["options"]["physical_design"]["columns"].children()) {
    for (const Field& type : column["target_type"].children()) {
      if (!type.isText() || databaseNamed(type.key()) != job.target.kind) continue;
      ColumnOptions& options = named(column.key());
      if (!options.type.empty() && options.type != type.text())
        type.complain("differs from the type under columns; keep one");
      options.type = type.text();
    }
  }
}

}  // namespace waybill::manifest
