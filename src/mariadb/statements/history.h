#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "mariadb/statements/ddl.h"
#include "mariadb/statements/log_ahead.h"

namespace waybill::mariadb {

/// What the source's objects were at the reader's place in the log. It knows from the DDL that the reader has
/// passed, or else from the catalog, if no DDL further on concerns the object.
class History {
 public:
  using Parse = std::function<std::optional<Ddl>(const binlog::Query& query)>;

  /// `catalog` must outlive it.
  History(SourceCatalog& catalog, std::unique_ptr<LogAhead> ahead, Parse parse);

  /// Takes each DDL that the reader passes, but none of temporary tables. `isCertain` if it succeeded.
  void pass(const Ddl& ddl, bool isCertain);

  /// Nothing if that cannot be told any more.
  std::optional<Nature> natureOf(const TableName& table);
  /// Empty if that cannot be told.
  std::string collationOf(const std::string& database);

 private:
  /// The keys of what a DDL may change the nature or the collation of.
  std::vector<std::string> keysOf(const Ddl& ddl) const;
  bool changesLater(std::initializer_list<std::string> keys);

  SourceCatalog& catalog_;
  const Reading names_;
  std::unique_ptr<LogAhead> ahead_;
  Parse parse_;
  std::map<std::string, Nature> natures_;
  std::map<std::string, std::string> collations_;
  std::map<std::string, binlog::Place> lastChanges_;  ///< In the part of the log that has been scanned.
};

}  // namespace waybill::mariadb
