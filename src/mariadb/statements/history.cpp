#include "mariadb/statements/history.h"

#include <algorithm>

namespace waybill::mariadb {
namespace {

using Kind = Ddl::Kind;

// No table has an empty name, or one that ends in a space.
const std::string kEveryTable;
const std::string kCollation = " ";
const std::string kEverything;

}  // namespace

History::History(SourceCatalog& catalog, std::unique_ptr<LogAhead> ahead, Parse parse)
    : catalog_(catalog), names_{catalog}, ahead_(std::move(ahead)), parse_(std::move(parse)) {}

std::vector<std::string> History::keysOf(const Ddl& ddl) const {
  const std::string everyTable = names_.keyOf({ddl.database, kEveryTable});
  const std::string collation = names_.keyOf({ddl.database, kCollation});
  switch (ddl.kind) {
    case Kind::Nothing:
    case Kind::CreateIndex:
    case Kind::DropIndex:
    case Kind::Truncate: return {};
    case Kind::Unknown: return {kEverything};
    case Kind::DropTrigger: return {everyTable};
    case Kind::AlterDatabase: return {collation};
    case Kind::DropDatabase: return {everyTable, collation};
    default: break;
  }
  if (ddl.isTemporary || (ddl.kind == Kind::AlterTable && ddl.tables.size() == 1)) return {};
  std::vector<std::string> keys;
  keys.reserve(ddl.tables.size());
  for (const TableName& table : ddl.tables) keys.push_back(names_.keyOf(table));
  if (ddl.kind == Kind::CreateTrigger && ddl.replaces) keys.push_back(everyTable);
  return keys;
}

void History::pass(const Ddl& ddl, bool isCertain) {
  const auto forget = [&](auto& known, const std::string& key) {
    const bool isPrefix = key.empty() || key.back() == '\0';
    isPrefix ? std::erase_if(known, [&](const auto& one) { return one.first.starts_with(key); })
             : known.erase(key);
  };
  if (ddl.kind == Kind::DropTrigger) {
    std::erase_if(natures_, [](const auto& one) { return one.second == Nature::Triggered; });
    return;
  }
  if (ddl.kind == Kind::CreateTable && ddl.isConditional) {
    // Whether or not there was one, it has no triggers if it had none.
    const auto known = natures_.find(names_.keyOf(ddl.tables[0]));
    if (known != natures_.end() && known->second == Nature::Plain) return;
  }
  for (const std::string& key : keysOf(ddl)) {
    forget(natures_, key);
    forget(collations_, key);
  }
  if (isCertain && !ddl.isConditional && (ddl.kind == Kind::CreateTable || ddl.kind == Kind::CreateTrigger))
    natures_[names_.keyOf(ddl.tables[0])] = ddl.kind == Kind::CreateTable ? Nature::Plain : Nature::Triggered;
}

/// DDL holds its locks until it is logged, so whatever the catalog has shown is in the log by now.
bool History::changesLater(std::initializer_list<std::string> keys) {
  std::erase_if(lastChanges_, [here = ahead_->here()](const auto& one) { return one.second <= here; });
  ahead_->scan([&](const binlog::Query& query, binlog::Place place) {
    if (const std::optional<Ddl> ddl = parse_(query)) {
      for (const std::string& key : keysOf(*ddl)) lastChanges_[key] = place;
    }
  });
  return std::ranges::any_of(keys, [&](const std::string& key) { return lastChanges_.contains(key); });
}

std::optional<Nature> History::natureOf(const TableName& table) {
  const std::string key = names_.keyOf(table);
  if (const auto known = natures_.find(key); known != natures_.end()) return known->second;
  const Nature now = catalog_.natureOf(table);
  if (changesLater({key, names_.keyOf({table.schema, kEveryTable}), kEverything})) return std::nullopt;
  return natures_[key] = now;
}

std::string History::collationOf(const std::string& database) {
  const std::string key = names_.keyOf({database, kCollation});
  if (const auto known = collations_.find(key); known != collations_.end()) return known->second;
  const std::string now = catalog_.collationOf(database);
  return changesLater({key, kEverything}) ? "" : collations_[key] = now;
}

}  // namespace waybill::mariadb
