#include "mariadb/statements/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/scanner.h"
#include "core/unicode.h"

namespace waybill::mariadb {
namespace {

/// Any other statement may write to any table, through a trigger, a view or a function.
bool namesAllThatItChanges(std::string_view sql) {
  const auto starts = [&](std::string_view word) { return Scanner(sql).take(word); };
  if (starts("CREATE") && foldCase(sql).find("select") != std::string::npos) return false;
  return std::ranges::any_of(std::initializer_list<std::string_view>{"CREATE", "ALTER", "DROP", "RENAME",
                                                                     "TRUNCATE", "GRANT", "REVOKE", "FLUSH"},
                             starts);
}

bool mayName(const std::string& foldedSql, const std::string& name) {
  const auto isPlain = [](char letter) {
    return std::isalnum(static_cast<uint8_t>(letter)) || letter == '_';
  };
  if (!std::ranges::all_of(name, isPlain)) return true;
  const std::string word = foldCase(name);
  for (size_t at = foldedSql.find(word); at != std::string::npos; at = foldedSql.find(word, at + 1)) {
    if ((at == 0 || !isPlain(foldedSql[at - 1])) && !isPlain(foldedSql[at + word.size()])) return true;
  }
  return false;
}

class CautiousInterpreter : public Interpreter {
 public:
  Verdict judge(const LoggedStatement& statement, std::span<const FollowedTable> tables) override {
    const std::string sql = foldCase(statement.query.sql);
    const bool isDdl = namesAllThatItChanges(statement.query.sql);
    const bool ofDatabase = mayName(sql, "database") || mayName(sql, "schema");
    for (const FollowedTable& table : tables) {
      if (table.ahead) continue;
      if (!isDdl || mayName(sql, table.name.name) || (ofDatabase && mayName(sql, table.name.schema))) {
        return {.stop = fmt::format("transaction {} has a statement that may change {}; set binlog_format to "
                                    "ROW, and pass --resnapshot",
                                    statement.gtid, table.name.describe())};
      }
    }
    return {};
  }
};

}  // namespace

std::unique_ptr<Interpreter> Interpreter::make(Pool&, const ChangeSourceOptions&, const Cancellation&) {
  return std::make_unique<CautiousInterpreter>();
}

}  // namespace waybill::mariadb
