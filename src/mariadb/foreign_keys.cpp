#include "mariadb/foreign_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/server_error.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

constexpr unsigned kRowIsReferenced = 1217;
constexpr unsigned kRowIsReferencedByKey = 1451;

struct KeyDefinition {
  std::string name;
  TableName child;
  TableName parent;
  std::string refers;   ///< That the row `child` has no NULL in the key.
  std::string matches;  ///< That the row `parent` is the one it refers to.
};

std::vector<KeyDefinition> keysOf(Connection& connection, const TableName& table) {
  std::vector<KeyDefinition> keys;
  for (const TextRow& row : connection.query(
           "SELECT constraint_name AS name, table_schema AS child_schema, table_name AS child, "
           "referenced_table_schema AS parent_schema, referenced_table_name AS parent, column_name AS "
           "child_column, referenced_column_name AS parent_column FROM "
           "information_schema.key_column_usage WHERE table_schema = ? AND table_name = ? AND "
           "referenced_table_name IS NOT NULL",
           {table.schema, table.name})) {
    const TableName child{row.text("child_schema"), row.text("child")};
    auto key = std::ranges::find_if(keys, [&](const KeyDefinition& one) {
      return one.name == row.text("name") && quoteTable(one.child) == quoteTable(child);
    });
    if (key == keys.end())
      key = keys.insert(key, {row.text("name"), child, {row.text("parent_schema"), row.text("parent")}});
    const std::string column = "child." + quoteName(row.text("child_column"));
    appendItem(key->refers, column + " IS NOT NULL", " AND ");
    appendItem(key->matches, fmt::format("parent.{} = {}", quoteName(row.text("parent_column")), column),
               " AND ");
  }
  return keys;
}

std::vector<KeyDefinition> onlyTo(Connection& connection, const TableName& table,
                                  std::vector<KeyDefinition> keys) {
  std::erase_if(keys, [&](const KeyDefinition& key) {
    const std::string parent = quoteTable(key.parent);
    return connection.facts().foldsTableNames ? foldCase(parent) != foldCase(quoteTable(table))
                                              : parent != quoteTable(table);
  });
  return keys;
}

/// InnoDB's own list is complete, and asking it opens no table. It spells names as those of their files.
std::vector<KeyDefinition> allKeysTo(Connection& connection, const TableName& table) {
  const auto part = [](int side) {
    return fmt::format(
        "CONVERT(CONVERT(CAST(SUBSTRING_INDEX(for_name, '/', {}) AS BINARY) USING filename) USING utf8mb4)",
        side);
  };
  std::vector<KeyDefinition> keys;
  for (const TextRow& row : connection.query(
           fmt::format(
               "SELECT {} AS child_schema, {} AS child FROM information_schema.innodb_sys_foreign WHERE "
               "CAST(ref_name AS BINARY) = CONCAT(CAST(CONVERT(? USING filename) AS BINARY), '/', "
               "CAST(CONVERT(? USING filename) AS BINARY)) GROUP BY CAST(for_name AS BINARY)",
               part(1), part(-1)),
           {table.schema, table.name})) {
    const TableName child{row.text("child_schema"), row.text("child")};
    const std::vector<KeyDefinition> visible = onlyTo(connection, table, keysOf(connection, child));
    if (visible.empty()) {
      throw Error(
          ErrorKind::Failed,
          fmt::format("table {} has a foreign key to target {}, which must be checked: GRANT SELECT ON {}",
                      child.describe(), table.describe(), quoteTable(child)));
    }
    keys.insert(keys.end(), visible.begin(), visible.end());
  }
  return keys;
}

std::string deletion(const TableName& table, std::string_view condition, bool isChecked) {
  return fmt::format("SET STATEMENT foreign_key_checks = {:d} FOR DELETE FROM {} WHERE {}", isChecked,
                     quoteTable(table), condition);
}

int64_t tablesOpened(Connection& connection) {
  int64_t opened = 0;
  for (const TextRow& row : connection.query("SHOW SESSION STATUS WHERE variable_name IN "
                                             "('Table_open_cache_hits', 'Table_open_cache_misses')"))
    opened += row.number("Value");
  return opened;
}

/// The server opens each table that a DELETE may cascade to, whether or not the user may see it. `table` has
/// been opened before, so its statistics are not read now.
bool mayCascade(Connection& connection, const TableName& table) {
  const int64_t before = tablesOpened(connection);
  connection.execute(deletion(table, "FALSE", true));
  return tablesOpened(connection) != before + 1;
}

void refuseOrphans(Connection& connection, const KeyDefinition& key, const std::string& condition) {
  const std::string orphan = fmt::format(
      "SELECT 1 FROM {} AS child WHERE {} AND {} AND NOT EXISTS (SELECT 1 FROM {} AS parent WHERE {} LOCK IN "
      "SHARE "
      "MODE) LIMIT 1",
      quoteTable(key.child), condition, key.refers, quoteTable(key.parent), key.matches);
  if (connection.query(orphan).empty()) return;
  throw Error(
      ErrorKind::Failed,
      fmt::format("after the load, a row of {} would refer to none of {}, against the foreign key {}; load "
                  "the rows that are referred to first, or remove those that refer to them",
                  key.child.describe(), key.parent.describe(), key.name));
}

}  // namespace

uint64_t deleteUnreferenced(Connection& connection, const Grants& grants, const TableName& table,
                            const std::string& condition) {
  if (mayCascade(connection, table)) {
    if (connection.execute(deletion(table, condition, false) + " LIMIT 1").rows == 0) return 0;
  } else {
    try {
      return connection.execute(deletion(table, condition, true)).rows;
    } catch (const ServerError& error) {
      if (error.number() != kRowIsReferenced && error.number() != kRowIsReferencedByKey) throw;
    }
  }
  throw Error(ErrorKind::Failed,
              fmt::format("foreign keys refer to target {}, and the MariaDB user may not list them all, to "
                          "check that no row loses the one it refers to: {}",
                          table.describe(), grants.missing({"PROCESS"}, {})));
}

void checkForeignKeys(Connection& connection, const Grants& grants, const TableName& table,
                      const std::string& condition, bool removedRows) {
  for (const KeyDefinition& key : keysOf(connection, table)) refuseOrphans(connection, key, condition);
  if (!removedRows || !grants.allow("PROCESS", {})) return;
  for (const KeyDefinition& key : allKeysTo(connection, table)) refuseOrphans(connection, key, "TRUE");
}

}  // namespace waybill::mariadb
