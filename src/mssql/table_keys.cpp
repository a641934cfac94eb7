#include "mssql/table_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "mssql/sql.h"

namespace waybill::mssql {
namespace {

constexpr size_t kMostKeyColumns = 32;
constexpr size_t kMostClusteredBytes = 900;
constexpr size_t kMostNonclusteredBytes = 1700;
/// More than any index takes.
constexpr size_t kUnfit = 1'000'000;
constexpr std::string_view kBinaryCollation = "Latin1_General_100_BIN2";
constexpr int kBinaryCodePage = 1252;

/// At least what SQL Server counts.
size_t keyBytes(const SqlType& type) {
  if (type.base == Base::HierarchyId) return 892;
  if (type.base == Base::Variant) return 8016;
  if (type.length > 0) return static_cast<size_t>(type.length) * (type.isUnicode() ? 2 : 1);
  const ColumnType values = type.values(Dialect::SqlServer);
  if (values.isString()) return kUnfit;
  if (values.kind == Kind::Integer || values.kind == Kind::Bool) return values.max <= INT32_MAX ? 4 : 8;
  return values.kind == Kind::Uuid || type.precision != 0 ? 17 : 10;
}

struct Key {
  std::vector<Layout::Staged*> columns;
  std::string list;
  size_t bytes = 0;
  bool takesNull = false;
};

Key keyOf(Layout& layout, const std::vector<std::string>& names) {
  Key key{.bytes = names.size() > kMostKeyColumns ? kUnfit : 0};
  for (const std::string& name : names) {
    const auto column = std::ranges::find(layout.staged, name, &Layout::Staged::name);
    if (column == layout.staged.end() || std::ranges::count(key.columns, &*column) != 0) continue;
    key.columns.push_back(&*column);
    appendItem(key.list, quoteName(name));
    key.bytes += keyBytes(column->target);
    key.takesNull = key.takesNull || column->target.nullable;
  }
  return key;
}

/// Under the usual collations `a` equals `A`, so keys that the source tells apart would collide.
void compareExactly(SqlType& type) {
  if (type.collation.empty() && (type.isUnicode() || type.codePage == kBinaryCodePage))
    type.collation = kBinaryCollation;
}

}  // namespace

TableKeys planKeys(Layout& layout, const TableDesign& design, Problems& problems) {
  TableKeys keys;
  const Key order = keyOf(layout, design.orderBy);
  if (order.columns.size() < design.orderBy.size()) {
    problems.add(
        "`order_by` makes a clustered index in SQL Server, so it can only name columns that are loaded, each "
        "once");
  } else if (order.bytes >= kUnfit) {
    problems.add(
        fmt::format("`order_by` ({}) cannot be a clustered index, which takes up to {} columns of limited "
                    "size; set `length` for a string",
                    order.list, kMostKeyColumns));
  }

  const Key key = keyOf(layout, design.keyIsUnique ? design.key : std::vector<std::string>());
  bool keyIsClustered = false;
  if (key.takesNull || key.bytes > kMostNonclusteredBytes) {
    layout.plan.notes.push_back(fmt::format(
        "The source's key ({}) is left out, since {}.", key.list,
        key.takesNull ? "a column of it takes NULL"
                      : fmt::format("an index takes at most {} bytes; `length` makes a string shorter",
                                    kMostNonclusteredBytes)));
  } else if (!key.columns.empty()) {
    for (Layout::Staged* column : key.columns) compareExactly(column->target);
    keyIsClustered =
        key.bytes <= kMostClusteredBytes && (order.columns.empty() || order.columns == key.columns);
    keys.constraint =
        fmt::format(",\n  PRIMARY KEY {} ({})", keyIsClustered ? "CLUSTERED" : "NONCLUSTERED", key.list);
  }
  if (!order.columns.empty() && !keyIsClustered) {
    keys.indexStatement =
        fmt::format(";\nCREATE CLUSTERED INDEX order_by ON {} ({})", quoteTable(layout.table), order.list);
  }
  return keys;
}

}  // namespace waybill::mssql
