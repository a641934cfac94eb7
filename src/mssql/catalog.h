#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/table_name.h"
#include "mssql/link.h"
#include "mssql/sql_type.h"

namespace waybill::mssql {

struct DatabaseInfo {
  std::string name;
  std::string serverVersion;
  Dialect dialect = Dialect::SqlServer;
  std::string defaultSchema;
  std::string collation;
  int codePage = 0;
  bool readOnly = false;
  bool readableReplica = false;  ///< A secondary, which runs every statement on a snapshot.
  bool allowsSnapshots = false;
  bool readCommittedSnapshot = false;
  /// Readers may be using row versions, which TRUNCATE does not keep.
  bool versionedReads = false;
  bool forcesDelayedDurability = false;
  bool simpleRecovery = false;
};

struct CatalogColumn {
  std::string name;
  std::string typeName;
  std::optional<SqlType> type;  ///< Unset if we cannot load it.
  bool nullable = false;
  bool identity = false;
  bool generated = false;  ///< Computed, rowversion or a period column: only the server writes it.
  bool hasDefault = false;
  bool encrypted = false;
  bool trimsPadding = false;  ///< Created under ANSI_PADDING OFF.
  bool computed = false;
  bool hidden = false;  ///< Hidden from `SELECT *`, or a column set, which repeats other columns.
  int64_t id = 0;

  bool operator==(const CatalogColumn&) const = default;
};

struct CatalogTable {
  std::vector<CatalogColumn> columns;
  /// Why replacing rows would not be exact, or would change other rows. Each continues "target T ...".
  std::vector<std::string> hazards;
  std::vector<std::string> updateHazards;    ///< Those that only an UPDATE would meet.
  std::vector<std::string> restrictingKeys;  ///< Foreign keys that forbid deleting the rows they refer to.
  bool truncatable = false;  ///< TRUNCATE is permitted and differs from DELETE only in speed and locks.
  bool mayAlter = false;
  std::vector<std::string> missingPermissions;
  bool compressed = false;
  uint64_t approximateRows = 0;
};

DatabaseInfo readDatabase(Link& link);

/// Returns once a crash can no longer undo the commits so far. With delayed durability, a COMMIT does not.
void hardenCommits(Link& link, const DatabaseInfo& database);

/// In one request, gives a row with the object's `id`, and then the results of `statements` unless that is
/// NULL. In them @p2 is the id, and @p1 the quoted name.
Results queryObject(Link& link, const TableName& name, const std::vector<std::string_view>& statements);

/// A statement for `queryObject`, whose rows `columnsFrom` reads.
extern const std::string_view kColumnsOfObject;
std::vector<CatalogColumn> columnsFrom(const std::vector<TextRow>& rows, Dialect dialect);

/// False also for an object that this login may not see.
bool objectExists(Link& link, const TableName& name);

/// Nothing unless `objectExists`.
std::optional<CatalogTable> readTable(Link& link, const TableName& name, Dialect dialect);

/// Nothing if the server has no such collation, and 0 if it is for Unicode only.
std::optional<int> readCodePage(Link& link, const std::string& collation);

/// The GRANT statements that this login lacks for keeping stages, and for creating `newTable` if given.
std::vector<std::string> missingGrants(Link& link, const TableName* newTable);

/// Creates the schema unless it exists. Safe when others do the same at once.
void ensureSchema(Link& link, std::string_view schema);

}  // namespace waybill::mssql
