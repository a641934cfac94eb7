#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/table_name.h"

namespace waybill::mssql {

struct TracedObject {
  enum class Kind {
    Table,
    Synonym,
    Query,       ///< A view or an inline function.
    Procedural,  ///< Any other function in T-SQL.
    Opaque,      ///< CLR code, an external table, or whatever in another database is not a table.
  };

  int64_t id = 0;  ///< 0 in another database.
  Kind kind = Kind::Table;
  TableName name;
  /// A module's definition, a synonym's base name, or a table's computed columns and security predicates.
  /// Unset where it is hidden or encrypted.
  std::vector<std::optional<std::string>> texts;
};

/// As much of a database's catalog as the proof needs.
class TraceCatalog {
 public:
  virtual ~TraceCatalog() = default;

  virtual std::string database() const = 0;
  /// Nothing if it does not exist, or this login may not see it. An empty `database` is the current one.
  virtual std::optional<TracedObject> find(const std::string& database, const TableName& name) = 0;
  /// Whether a call without a schema may reach a user's function of that name.
  virtual bool mayCallBare(const std::string& name) = 0;
};

struct ModelTrace {
  /// What stands in the way, each continuing "model M ..." and with what to do. Empty if it is proven.
  std::vector<std::string> objections;
  std::set<std::string> otherDatabases;  ///< Whose tables it reads.
  bool runsStatements = false;           ///< It calls a function that has statements of its own.
};

/// `traceOnServer`, on any catalog.
ModelTrace traceModel(TraceCatalog& catalog, std::string_view sql, const TableName& target);

}  // namespace waybill::mssql
