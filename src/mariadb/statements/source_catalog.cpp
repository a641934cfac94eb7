#include "mariadb/statements/source_catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/batch.h"
#include "mariadb/charset.h"
#include "mariadb/sql.h"
#include "mariadb/target_server.h"

namespace waybill::mariadb {
namespace {

using Premise = waybill::Statement::Premise;

constexpr int kFullCollationNamesSince = 101001;

/// Sums up a zone's offsets at a thousand moments from 1970 to 2037. 0 for UTC.
std::string zoneQuery(const std::string& zone) {
  constexpr std::string_view kDigits =
      "(SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 "
      "UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)";
  return fmt::format(
      "SELECT SUM(TIMESTAMPDIFF(SECOND, t, CONVERT_TZ(t, '+00:00', {0})) * CRC32(t)) AS answer FROM "
      "(SELECT TIMESTAMP'1970-01-02 00:00:00' + INTERVAL (a.n * 100 + b.n * 10 + c.n) * 593 HOUR AS t "
      "FROM {1} a, {1} b, {1} c) moments",
      quoteText(zone), kDigits);
}

std::map<uint32_t, Collation> readCollations(Connection& connection) {
  const bool hasFullNames = connection.facts().versionNumber >= kFullCollationNamesSince;
  std::map<uint32_t, Collation> collations;
  for (const TextRow& row : connection.query(fmt::format(
           "SELECT id, {} AS name, character_set_name AS charset, is_default, maxlen FROM "
           "information_schema.{} JOIN information_schema.character_sets USING (character_set_name)",
           hasFullNames ? "full_collation_name" : "collation_name",
           hasFullNames ? "collation_character_set_applicability" : "collations"))) {
    collations[row.number("id")] = {row.text("name"), row.text("charset"), row.text("is_default") == "Yes",
                                    static_cast<uint32_t>(row.number("maxlen"))};
  }
  return collations;
}

ServerTraits readTraits(Connection& connection) {
  const TextRow row = connection.queryRow(
      "SELECT @@GLOBAL.default_storage_engine AS engine, @@GLOBAL.div_precision_increment AS digits, "
      "@@GLOBAL.default_week_format AS week, @@GLOBAL.default_regex_flags AS regex, "
      "@@GLOBAL.old_mode AS old, CHARSET(CONVERT('' USING utf8)) AS utf8");
  // An empty string is NULL under one sql_mode.
  const auto flags = [&](std::string_view column) {
    return row.text(column).empty() ? "0" : quoteText(row.text(column));
  };
  return {.version = connection.facts().versionNumber,
          .foldsTableNames = connection.facts().foldsTableNames,
          .utf8 = row.text("utf8"),
          .defaultEngine = row.text("engine"),
          .collations = readCollations(connection),
          .unloggedSettings = {{"div_precision_increment", row.text("digits")},
                               {"default_week_format", row.text("week")},
                               {"default_regex_flags", flags("regex")},
                               {"old_mode", flags("old")}}};
}

std::string firstValue(const std::vector<TextRow>& rows) {
  return rows.empty() ? "" : rows[0].first().value_or("");
}

class ServerCatalog : public SourceCatalog {
 public:
  ServerCatalog(Pool& pool, const Cancellation& cancellation) : pool_(pool), cancellation_(cancellation) {}

  const ServerTraits& traits() override {
    if (!traits_) traits_ = readTraits(*session());
    return *traits_;
  }

  std::optional<std::string> toUtf8(const std::string& charset, std::string_view text) override {
    if (!charsets_.contains(charset)) charsets_.emplace(charset, session()->charset(charset));
    const std::string padded = std::string(text).append(kStringPadding, '\0');
    std::string utf8(text.size() * Charset::kMaxDecodedPerByte + kStringPadding, '\0');
    const std::optional<size_t> size =
        charsets_.at(charset).decode({padded.data(), text.size()}, utf8.data());
    return size ? std::optional(utf8.substr(0, *size)) : std::nullopt;
  }

  Nature natureOf(const TableName& table) override { return readNature(*session(), table); }

  std::string triggerGrant() override { return readGrants(*session()).missing({"TRIGGER"}, {}); }

  std::string engineOf(const TableName& table) override {
    return firstValue(session()->query(
        "SELECT engine FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
        {table.schema, table.name}));
  }

  std::string collationOf(const std::string& database) override {
    return firstValue(session()->query(
        "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = ?", {database}));
  }

  std::optional<Premise> premiseOf(const std::string& timeZone) override {
    const auto known = zones_.find(timeZone);
    if (known != zones_.end()) return known->second;
    const std::string query = zoneQuery(timeZone);
    const Premise premise{query, firstValue(session()->query(query)),
                          fmt::format("the time zone {} is missing or different on the target", timeZone)};
    return zones_[timeZone] = premise.answer == "0" ? std::nullopt : std::optional(premise);
  }

 private:
  Lease session() { return {pool_, cancellation_}; }

  Pool& pool_;
  const Cancellation& cancellation_;
  std::optional<ServerTraits> traits_;
  std::map<std::string, Charset> charsets_;
  std::map<std::string, std::optional<Premise>> zones_;
};

}  // namespace

const Collation* ServerTraits::findCollation(std::string_view name) const {
  const auto found =
      std::ranges::find_if(collations, [&](const auto& one) { return one.second.name == name; });
  return found == collations.end() ? nullptr : &found->second;
}

std::unique_ptr<SourceCatalog> SourceCatalog::make(Pool& pool, const Cancellation& cancellation) {
  return std::make_unique<ServerCatalog>(pool, cancellation);
}

Nature readNature(Connection& connection, const TableName& table) {
  const TextRow row = connection.queryRow(
      "SELECT (SELECT table_type FROM information_schema.tables WHERE table_schema = ? AND table_name = ?) "
      "AS type, (SELECT COUNT(*) FROM information_schema.triggers WHERE event_object_schema = ? "
      "AND event_object_table = ?) AS triggers",
      {table.schema, table.name, table.schema, table.name});
  if (row.text("type") == "VIEW") return Nature::View;
  if (row.flag("triggers")) return Nature::Triggered;
  const Grants grants = readGrants(connection);
  for (const std::string_view showsTriggers : {"TRIGGER", "INSERT", "UPDATE", "DELETE"}) {
    if (grants.allow(showsTriggers, table)) return Nature::Plain;
  }
  return row.isNull("type") ? Nature::Hidden : Nature::Guarded;
}

}  // namespace waybill::mariadb
