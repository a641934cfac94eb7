#include "load/design_plan.h"

#include <algorithm>

#include "core/unicode.h"

namespace waybill {

TableDesign planDesign(const LoadJob& job, const SourceTable& source,
                       const std::vector<SelectedColumn>& selected) {
  const auto requestFor = [&](const std::string& sourceName) -> const ColumnRequest* {
    const SourceColumn* column = findNamed(source.columns, sourceName, &SourceColumn::name);
    const auto found = std::ranges::find_if(
        selected, [&](const SelectedColumn& one) { return &source.columns[one.sourceIndex] == column; });
    return found == selected.end() ? nullptr : &found->request;
  };

  TableDesign design = job.design;
  design.key.clear();
  design.keyIsUnique = source.design.keyIsUnique;
  for (const std::string& name : source.design.key) {
    const ColumnRequest* request = requestFor(name);
    if (request == nullptr) {
      design.key.clear();
      break;
    }
    design.key.push_back(request->name);
    design.keyIsUnique = design.keyIsUnique && !request->sourceType.nullable;
  }
  design.keyIsUnique = design.keyIsUnique && !design.key.empty();

  // A name in the target comes before one that was renamed.
  for (std::string& item : design.orderBy) {
    const auto isNamed = [&](const SelectedColumn& one) {
      return foldCase(one.request.name) == foldCase(item);
    };
    const ColumnRequest* renamed = std::ranges::any_of(selected, isNamed) ? nullptr : requestFor(item);
    if (renamed != nullptr) item = renamed->name;
  }

  // The source's expressions hold only for the same columns, with the same names and types.
  const bool sameColumns = std::ranges::all_of(source.columns, [&](const SourceColumn& column) {
    const ColumnRequest* request = requestFor(column.name);
    if (request != nullptr) return request->name == column.name && !request->nativeType.empty();
    const auto mentions = [&](const std::string& sql) { return sql.find(column.name) != std::string::npos; };
    return !mentions(source.design.partitionBy) && std::ranges::none_of(source.design.orderBy, mentions);
  });
  if (!sameColumns) return design;
  if (design.orderBy.empty()) design.orderBy = source.design.orderBy;
  if (design.partitionBy.empty()) design.partitionBy = source.design.partitionBy;
  if (design.engine.empty()) design.engine = source.design.engine;
  if (selected.size() == source.columns.size()) design.nativeDefinition = source.design.nativeDefinition;
  return design;
}

}  // namespace waybill
