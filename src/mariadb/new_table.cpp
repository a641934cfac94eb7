#include "mariadb/new_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/sql_words.h"
#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/sql.h"
#include "mariadb/table_limits.h"

namespace waybill::mariadb {
namespace {

constexpr size_t kMostColumns = 1017;
constexpr size_t kLongestName = 64;

using Key = std::vector<const LoadedColumn*>;

bool isValidName(std::string_view name) {
  const size_t characters = std::ranges::count_if(name, [](char byte) { return (byte & 0xC0) != 0x80; });
  return characters != 0 && characters <= kLongestName &&
         std::isspace(static_cast<unsigned char>(name.back())) == 0 &&
         std::ranges::none_of(name, [](unsigned char byte) { return byte == 0 || byte >= 0xF0; });
}

bool isInnoDbName(const std::string& column) {
  const std::string name = foldCase(column);
  return name == "db_row_id" || name == "db_trx_id" || name == "db_roll_ptr";
}

std::string describe(const Key& key) {
  std::string names;
  for (const LoadedColumn* column : key) appendItem(names, column->name);
  return names;
}

class Designer {
 public:
  Designer(Layout& layout, const TableDesign& design, Problems& problems)
      : layout_(layout), server_(*layout.server), design_(design), problems_(problems) {}

  void design(std::span<const ColumnRequest> requests) {
    if (!isValidName(layout_.table.name)) refuse("cannot have that name; choose a shorter or plainer one");
    if (layout_.columnStore) {
      checkForColumnStore(requests);
    } else if (!design_.engine.empty() && foldCase(design_.engine) != "innodb") {
      refuse(fmt::format(
          "cannot be created with the engine {}, which cannot replace rows atomically; set `engine` "
          "(--engine) to InnoDB or ColumnStore",
          design_.engine));
    }
    if (requests.size() > kMostColumns)
      return refuse(fmt::format("would have more than {} columns; exclude some", kMostColumns));
    for (const ColumnRequest& request : requests) addColumn(request);
    if (layout_.columns.size() < requests.size()) return layout_.columns.clear();
    fitColumns(requests);

    std::string items;
    for (const LoadedColumn& column : layout_.columns) appendItem(items, column.definition(), ",\n  ");
    layout_.indexes = indexes();
    for (const std::string& index : layout_.indexes) appendItem(items, index, ",\n  ");
    layout_.definition = fmt::format("(\n  {}\n) {}", items, layout_.tableOptions(layout_.columnStore));
    layout_.partitionsNewTable = !design_.partitionBy.empty();
    if (layout_.partitionsNewTable)
      layout_.definition += fmt::format("\nPARTITION BY {}\n", design_.partitionBy);
  }

 private:
  void refuse(std::string_view what) {
    problems_.add(fmt::format("target {} {}", layout_.table.describe(), what));
  }
  void note(std::string text) { layout_.plan.notes.push_back(std::move(text)); }

  bool isInUniqueKey(const std::string& name) const {
    return !layout_.columnStore && design_.keyIsUnique && std::ranges::count(design_.key, name) != 0;
  }

  void checkForColumnStore(std::span<const ColumnRequest> requests) {
    if (!server_.hasColumnStore)
      refuse("cannot be created with the engine ColumnStore, which the server lacks");
    if (!design_.orderBy.empty() || !design_.partitionBy.empty())
      refuse(
          "cannot have `order_by` or `partition_by`, since ColumnStore has neither indexes nor partitions");
    const auto check = [&](const std::string& name, std::string_view what) {
      if (std::ranges::all_of(name,
                              [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; }))
        return;
      refuse(fmt::format(
          "cannot have the {} name {} in ColumnStore; choose one of ASCII letters, digits and `_`", what,
          quoteForMessage(name)));
    };
    check(layout_.table.schema, "database");
    check(layout_.table.name, "table");
    for (const ColumnRequest& request : requests) check(request.name, "column");
  }

  void addColumn(const ColumnRequest& request) {
    if (!isValidName(request.name) || isInnoDbName(request.name)) {
      refuse(fmt::format("cannot have the column name {}; choose a shorter or plainer one (`rename`)",
                         quoteForMessage(request.name)));
    }
    std::optional<LoadedColumn> column = wantedColumn(request, layout_, problems_);
    if (!column) return;
    // Under any other collation, keys that differ in the source could be taken for equal.
    const bool isText = column->type.family == Family::VarChar || column->type.family == Family::Char;
    if (isInUniqueKey(request.name) && isText && column->type.charset.empty()) {
      column = declareColumn(request.name,
                             column->declaration + " CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin",
                             column->values.nullable, server_.version);
    }
    layout_.columns.push_back(std::move(column).value());
  }

  void fitColumns(std::span<const ColumnRequest> requests) {
    std::vector<LoadedColumn*> movable;
    for (size_t i = 0; i < requests.size(); ++i) {
      const bool isNative = !requests[i].nativeType.empty() && !layout_.columnStore;
      if (requests[i].declaredType.empty() && !isNative && !isInUniqueKey(requests[i].name))
        movable.push_back(&layout_.columns[i]);
    }
    // What fits in a MariaDB source fits here, though the reckoning below may be too careful for it.
    if (movable.empty()) return;
    const auto moved = fitRow(layout_.columns, movable, server_.pageBytes, server_.version);
    if (!moved) return refuse("would have longer rows than MariaDB allows; exclude some columns");
    std::string names;
    for (const std::string& name : *moved) appendItem(names, name);
    if (!names.empty())
      note("To keep rows within MariaDB's limit, these have no declared length: " + names + ".");
  }

  Key keyOf(const std::vector<std::string>& names) {
    Key key;
    for (const std::string& name : names) {
      const LoadedColumn* column = findNamed(layout_.columns, name, &LoadedColumn::name);
      if (column == nullptr) {
        refuse(fmt::format("cannot have `order_by` {}: in MariaDB it lists loaded columns, for an index",
                           quoteForMessage(name)));
      } else if (std::ranges::count(key, column) == 0) {
        key.push_back(column);
      }
    }
    return key;
  }

  /// Empty if there can be none.
  Key primaryKey(const Key& key) {
    if (!design_.keyIsUnique) return {};
    Key primary = key;
    for (const LoadedColumn& column : layout_.columns) {
      if (mentionsColumn(design_.partitionBy, column.name) && std::ranges::count(key, &column) == 0)
        primary.push_back(&column);
    }
    const bool takesNull =
        std::ranges::any_of(primary, [](const auto* column) { return column->values.nullable; });
    if (takesNull || !fitsIndex(primary, server_.pageBytes)) {
      note(fmt::format("There is no primary key, because ({}) {}.", describe(primary),
                       takesNull ? "takes NULL" : "is too long for one"));
      return {};
    }
    if (primary != key)
      note(fmt::format("The primary key is ({}), since it must cover `partition_by`.", describe(primary)));
    return primary;
  }

  std::vector<std::string> indexes() {
    if (layout_.columnStore) return {};
    const Key key = keyOf(design_.key);
    const Key primary = primaryKey(key);
    const Key order = keyOf(design_.orderBy);
    std::vector<std::string> indexes;
    const auto add = [&](std::string_view kind, const Key& columns) {
      indexes.push_back(fmt::format("{} ({})", kind, indexParts(columns, server_.pageBytes)));
    };
    if (!primary.empty()) {
      add("PRIMARY KEY", primary);
    } else if (!key.empty() && (design_.keyIsUnique || order.empty())) {
      add("KEY", key);
    }
    const bool primaryHasOrder = std::ranges::mismatch(order, primary).in1 == order.end();
    if (!primaryHasOrder) add("KEY", order);
    if (primary.empty() && server_.forcesPrimaryKeys) {
      refuse(
          "would have no primary key, which the server's innodb_force_primary_key forbids; create it first, "
          "with an AUTO_INCREMENT column as its key");
    }
    return indexes;
  }

  Layout& layout_;
  const TargetSettings& server_;
  const TableDesign& design_;
  Problems& problems_;
};

}  // namespace

std::optional<LoadedColumn> wantedColumn(const ColumnRequest& request, const Layout& layout,
                                         Problems& problems) {
  const int version = layout.server->version;
  std::string declaration = request.declaredType;
  if (declaration.empty() && layout.columnStore) declaration = columnStoreDeclaration(request.sourceType);
  if (declaration.empty()) declaration = request.nativeType;
  if (declaration.empty()) declaration = defaultDeclaration(request.sourceType, version);
  std::optional<LoadedColumn> column =
      declareColumn(request.name, declaration, request.sourceType.nullable, version);
  if (column && (!layout.columnStore || columnStoreLoads(column->type))) return column;
  problems.add(fmt::format("column {}: `type` {} is not a {} type that waybill loads", request.name,
                           quoteForMessage(declaration), layout.columnStore ? "ColumnStore" : "MariaDB"));
  return std::nullopt;
}

void designTable(Layout& layout, std::span<const ColumnRequest> requests, const TableDesign& design,
                 Problems& problems) {
  Designer(layout, design, problems).design(requests);
}

}  // namespace waybill::mariadb
