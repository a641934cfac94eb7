#include "mssql/sql.h"

#include <fmt/core.h>

#include "core/digest.h"
#include "core/unicode.h"

namespace waybill::mssql {

std::string quoteName(std::string_view name) {
  // Babelfish ends a bracketed name at `]]`, but all servers know the doubled quote.
  if (name.find(']') == std::string_view::npos) return fmt::format("[{}]", name);
  std::string quoted = "\"";
  for (const char character : name) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string quoteTable(const TableName& table) {
  return table.schema.empty() ? quoteName(table.name) : quoteName(table.schema) + "." + quoteName(table.name);
}

std::string stageTable(const std::string& runKey, uint32_t stage) {
  return quoteTable({std::string(kOwnSchema), fmt::format("stage_{}_{}", runKey, stage)});
}

std::string stagePattern(const std::string& runKey) {
  return fmt::format("stage_{}_%", runKey);
}

std::string tableLockName(std::string_view purpose, const TableName& table) {
  return fmt::format("waybill:{}:{}", purpose, fingerprint(foldCase(quoteTable(table))));
}

}  // namespace waybill::mssql
