#include "mssql/changes/shape.h"

#include <algorithm>

namespace waybill::mssql::changes {

bool Subject::isMasked(const std::string& column) const {
  return std::ranges::count(concealment.maskedColumns, column) != 0;
}

void Shape::add(ColumnReading reading) {
  table.columns.push_back(reading.described);
  if (!reading.note.empty()) table.notes.push_back(reading.note);
  readings.push_back(std::move(reading));
}

void Shape::warn(const std::string& warning) {
  table.notes.push_back(warning);
  warnings.push_back(warning);
}

bool Shape::matches(const Shape& other) const {
  const auto same = [](const SourceColumn& one, const SourceColumn& another) {
    return one.name == another.name && one.declaredType == another.declaredType && one.type == another.type;
  };
  return table.design.key == other.table.design.key &&
         std::ranges::equal(table.columns, other.table.columns, same);
}

}  // namespace waybill::mssql::changes
