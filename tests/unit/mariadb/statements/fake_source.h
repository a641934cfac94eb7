#pragma once

#include <map>
#include <string>
#include <vector>

#include "mariadb/statements/interpreter.h"

namespace waybill::mariadb {

inline std::string littleEndian(uint64_t value, size_t size) {
  return {reinterpret_cast<const char*>(&value), size};
}

/// A statement of a strict utf8mb4 session in the database `shop`.
struct Said {
  std::string sql;
  uint64_t sqlMode = 1 << 21;
  bool threadSpecific = false;
  uint16_t errorCode = 0;
  std::vector<LoggedStatement::Variable> variables;

  binlog::Query query() const {
    const std::string status = littleEndian(0, 1) + littleEndian(1 << 24, 4) + "\1" +
                               littleEndian(sqlMode, 8) + "\4" + littleEndian(45, 2) + littleEndian(45, 2) +
                               littleEndian(45, 2);
    const std::string bytes = littleEndian(1'800'000'000, 4) + "\2" + std::string(12, '\0') +
                              littleEndian(threadSpecific ? 4 : 0, 2) + littleEndian(7, 8) + "\4" +
                              littleEndian(errorCode, 2) + littleEndian(status.size(), 2) + status + "shop" +
                              '\0' + sql;
    return binlog::Query(binlog::Event{bytes});
  }
};

/// A stream that follows the tables of `shop` whose names start with `t`.
class FakeSource {
 public:
  /// Tables are plain unless `natures` has their name. `later` is the rest of the log.
  explicit FakeSource(std::map<std::string, Nature> natures = {}, std::vector<std::string> later = {})
      : interpreter_(Interpreter::make(
            std::make_unique<Catalog>(std::move(natures)),
            [](const TableName& table) { return table.schema == "shop" && table.name.starts_with('t'); })) {
    interpreter_->restart(std::make_unique<Ahead>(std::move(later)));
  }

  /// Keeps the definitions that the verdict gives. Cursors are in the order of names.
  Verdict judge(const Said& said) {
    std::vector<FollowedTable> tables;
    tables.reserve(definitions.size());
    for (const auto& [name, definition] : definitions) tables.push_back({{"shop", name}, &definition});
    Verdict verdict = interpreter_->judge({said.query(), said.variables, "0-1-9"}, tables);
    for (const Verdict::Change& change : verdict.changes) {
      if (change.definition) definitions[change.event.table.name] = *change.definition;
    }
    return verdict;
  }

  std::map<std::string, binlog::Definition> definitions;

 private:
  struct Catalog : SourceCatalog {
    explicit Catalog(std::map<std::string, Nature> known) : natures(std::move(known)) {}

    const ServerTraits& traits() override { return server; }
    std::optional<std::string> toUtf8(const std::string&, std::string_view) override { return std::nullopt; }
    Nature natureOf(const TableName& table) override { return natures[table.name]; }
    std::string triggerGrant() override { return "GRANT TRIGGER"; }
    std::string engineOf(const TableName&) override { return ""; }
    std::string collationOf(const std::string&) override { return "latin1_swedish_ci"; }
    std::optional<waybill::Statement::Premise> premiseOf(const std::string&) override { return std::nullopt; }

    std::map<std::string, Nature> natures;
    ServerTraits server{.version = 101119,
                        .collations = {{8, {"latin1_swedish_ci", "latin1", true, 1}},
                                       {45, {"utf8mb4_general_ci", "utf8mb4", true, 4}},
                                       {46, {"utf8mb4_bin", "utf8mb4", false, 4}}}};
  };

  struct Ahead : LogAhead {
    explicit Ahead(std::vector<std::string> statements) : later(std::move(statements)) {}

    binlog::Place here() const override { return {1, 100}; }
    void scan(const Visit& visit) override {
      for (const std::string& sql : later) visit(Said{sql}.query(), {1, 200});
      later.clear();
    }

    std::vector<std::string> later;
  };

  std::unique_ptr<Interpreter> interpreter_;
};

/// Such as `Altered t(id, 'x', NULL)`, with the origin of each column.
inline std::string eventsOf(const Verdict& verdict) {
  constexpr const char* kKinds[] = {"Altered", "Emptied", "Replaced", "Dropped"};
  std::string text = verdict.stop.empty() ? "" : "stop";
  for (const auto& [event, definition] : verdict.changes) {
    text += (text.empty() ? "" : "; ") + std::string(kKinds[static_cast<int>(event.kind)]) + " " +
            event.table.name;
    for (const TableEvent::Origin& origin : event.origins) {
      text += &origin == event.origins.data() ? "(" : ", ";
      text += !origin.column.empty() ? origin.column
              : origin.constant      ? "'" + *origin.constant + "'"
                                     : "NULL";
    }
    if (!event.origins.empty()) text += ")";
  }
  return text;
}

}  // namespace waybill::mariadb
