#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"
#include "mariadb/pool.h"
#include "ports/statement.h"

namespace waybill::mariadb {

struct Collation {
  std::string name;
  std::string charset;
  bool isDefault = false;
  uint32_t mostBytes = 1;  ///< Of a character.
};

struct ServerTraits {
  int version = 0;  ///< As SessionFacts::versionNumber.
  bool foldsTableNames = false;
  std::string utf8 = "utf8mb3";  ///< What `utf8` stands for.
  std::string defaultEngine = "InnoDB";
  std::map<uint32_t, Collation> collations;
  /// The server's values of those that change results, although the log does not hold them.
  std::vector<waybill::Statement::Setting> unloggedSettings;

  const Collation* findCollation(std::string_view name) const;
};

/// Whether a statement that names a table can change others through it.
enum class Nature {
  Plain,      ///< A table without triggers, or nothing but perhaps a temporary table.
  Triggered,  ///< A table with triggers.
  Guarded,    ///< A table whose triggers we may not see.
  View,
  Hidden,  ///< We may not see what it is.
};

/// The source server as it is now, which may be long after a statement ran.
class SourceCatalog {
 public:
  /// The arguments must outlive it.
  static std::unique_ptr<SourceCatalog> make(Pool& pool, const Cancellation& cancellation);
  virtual ~SourceCatalog() = default;

  virtual const ServerTraits& traits() = 0;
  /// Nothing if `text` is not of that character set.
  virtual std::optional<std::string> toUtf8(const std::string& charset, std::string_view text) = 0;

  virtual Nature natureOf(const TableName& table) = 0;
  /// The statement that lets us see every trigger.
  virtual std::string triggerGrant() = 0;
  /// Empty if there is no such table, or database.
  virtual std::string engineOf(const TableName& table) = 0;
  virtual std::string collationOf(const std::string& database) = 0;
  /// That a server has the source's rules for a zone with a name. Nothing if they are those of UTC.
  virtual std::optional<waybill::Statement::Premise> premiseOf(const std::string& timeZone) = 0;
};

/// As SourceCatalog::natureOf.
Nature readNature(Connection& connection, const TableName& table);

}  // namespace waybill::mariadb
