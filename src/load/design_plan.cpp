#include "load/design_plan.h"

#include <algorithm>

#include "core/sql_words.h"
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

  if (job.source.kind != job.target.kind) return design;
  const auto isKept = [&](const SourceColumn& column) {
    const ColumnRequest* request = requestFor(column.name);
    return request != nullptr && request->name == column.name && !request->nativeType.empty();
  };
  // An expression of the source holds only if its columns keep their names and types.
  const auto holds = [&](const std::string& sql) {
    return std::ranges::all_of(source.columns, [&](const SourceColumn& column) {
      return isKept(column) || !mentionsColumn(sql, column.name);
    });
  };
  if (design.orderBy.empty() && std::ranges::all_of(source.design.orderBy, holds))
    design.orderBy = source.design.orderBy;
  if (design.partitionBy.empty() && holds(source.design.partitionBy))
    design.partitionBy = source.design.partitionBy;
  const auto keepsItsType = [&](const SelectedColumn& one) {
    return isKept(source.columns[one.sourceIndex]);
  };
  if (design.engine.empty() && std::ranges::all_of(selected, keepsItsType))
    design.engine = source.design.engine;
  if (std::ranges::all_of(source.columns, isKept)) design.nativeDefinition = source.design.nativeDefinition;
  return design;
}

}  // namespace waybill
