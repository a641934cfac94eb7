#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "mariadb/binlog/query.h"

namespace waybill::mariadb {

/// The bits of `sql_mode` that change how a statement reads, or what an ALTER does.
enum class SqlMode : uint64_t {
  RealAsFloat = 1,
  AnsiQuotes = 1 << 2,
  IgnoreSpace = 1 << 3,
  Oracle = 1 << 9,
  Mssql = 1 << 10,
  MaxDb = 1 << 12,
  NoBackslashEscapes = 1 << 20,
  Strict = 3 << 21,
  PadChar = uint64_t{1} << 31,
  EmptyStringIsNull = uint64_t{1} << 32,
};

enum class SessionFlag : uint32_t {
  AutoIsNull = 1 << 14,
  NoConstraintChecks = 1 << 15,
  ExplicitTimestampDefaults = 1 << 24,
  NoForeignKeyChecks = 1 << 26,
};

/// What the log says about the session that ran a statement. Collations go by their ids.
struct Session {
  Session() = default;
  explicit Session(const binlog::Query& query);

  bool has(SqlMode mode) const { return (sqlMode & static_cast<uint64_t>(mode)) != 0; }
  bool has(SessionFlag flag) const { return (flags & static_cast<uint32_t>(flag)) != 0; }

  uint64_t sqlMode = 0;
  uint32_t flags = 0;
  uint32_t clientCollation = 0;
  uint32_t connectionCollation = 0;
  uint32_t serverCollation = 0;
  uint32_t autoIncrementStep = 1;
  uint32_t autoIncrementOffset = 1;
  uint32_t locale = 0;
  uint32_t microseconds = 0;
  std::string timeZone;  ///< Empty if the statement did not depend on it.
  /// `character_set_collations`: what stands in for the usual collation of a character set.
  std::map<uint32_t, uint32_t> defaultCollations;
  /// It used a temporary table or the connection's id. Some kinds of statement always say so.
  bool threadSpecific = false;
  bool understood = true;  ///< False if the log says more than this.
};

}  // namespace waybill::mariadb
