#include "mariadb/statements/replay_context.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/text_list.h"
#include "mariadb/binlog/stored_values.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

using binlog::Bytes;
using binlog::EventType;

constexpr char kInsertId = 2;
constexpr int kMostDecimalDigits = 65;
constexpr int kMostDecimalScale = 38;

enum ValueType : uint8_t { kString = 0, kReal = 1, kInteger = 2, kDecimal = 4 };

const Collation& collationOf(uint32_t id, const Reading& reading) {
  const auto& collations = reading.catalog.traits().collations;
  const auto found = collations.find(id);
  if (found == collations.end()) throw Unproven{"uses a collation that is not known"};
  return found->second;
}

std::string decimalOf(Bytes value) {
  const auto precision = static_cast<int>(value.number(1));
  const auto scale = static_cast<int>(value.number(1));
  if (precision > kMostDecimalDigits || scale > std::min(precision, kMostDecimalScale))
    throw Unproven{"uses a variable with more digits than can be set"};
  // The reader takes four bytes at a time.
  const std::string stored =
      std::string(value.take(binlog::bytesForDigits(precision - scale) + binlog::bytesForDigits(scale))) +
      "    ";
  std::string digits = binlog::DecimalFormat::isNegative(stored.data()) ? "-0" : "0";
  binlog::DecimalFormat(precision, scale)
      .forEachGroup(stored.data(), [&](uint32_t group, int count, int64_t) {
        digits += fmt::format("{:0{}}", group, count);
      });
  return fmt::format("CAST({} AS DECIMAL({},{}))", digits.insert(digits.size() - scale, "."),
                     kMostDecimalDigits, scale);
}

std::string valueOf(Bytes body, const Reading& reading) {
  if (body.number(1) != 0) return "NULL";
  const uint64_t type = body.number(1);
  const uint32_t collationId = body.number(4);
  Bytes value(body.take(body.number(4)));
  const bool isUnsigned = !body.rest().empty() && (body.number(1) & 1) != 0;
  if (!body.rest().empty()) throw Unproven{"uses a variable of a special type"};
  switch (type) {
    case kString: {
      const Collation& collation = collationOf(collationId, reading);
      return fmt::format("{} COLLATE {}", hexLiteral(collation.charset, value.rest()),
                         quoteName(collation.name));
    }
    case kReal: return fmt::format("{:.17e}", std::bit_cast<double>(value.number(8)));
    case kInteger:
      return isUnsigned ? fmt::format("CAST({} AS UNSIGNED)", value.number(8))
                        : fmt::format("CAST({} AS SIGNED)", static_cast<int64_t>(value.number(8)));
    case kDecimal: return decimalOf(value);
    default: throw Unproven{"uses a variable of a special type"};
  }
}

std::string assignmentOf(const LoggedStatement::Variable& variable, const Reading& reading) {
  Bytes body(variable.body);
  if (variable.type == EventType::IntVar) {
    const bool isInsertId = body.number(1) == kInsertId;
    return fmt::format("{} = {}", isInsertId ? "insert_id" : "last_insert_id", body.number(8));
  }
  if (variable.type == EventType::Rand) {
    const uint64_t first = body.number(8);
    return fmt::format("rand_seed1 = {}, rand_seed2 = {}", first, body.number(8));
  }
  const std::string_view name = body.take(body.number(4));
  if (!isAscii(name) && !reading.charset.starts_with("utf8"))
    throw Unproven{"uses a variable whose name is not in ASCII"};
  return fmt::format("@{} = {}", quoteName(name), valueOf(body, reading));
}

std::string timeZoneOf(waybill::Statement& statement, const Reading& reading) {
  const std::string& zone = reading.session.timeZone;
  if (zone.starts_with('+') || zone.starts_with('-')) return zone;
  std::optional<waybill::Statement::Premise> premise =
      zone.empty() ? std::nullopt : reading.catalog.premiseOf(zone);
  if (!premise) return "+00:00";
  statement.premises.push_back(std::move(*premise));
  return zone;
}

}  // namespace

std::string hexLiteral(std::string_view charset, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string literal = fmt::format("_{} X'", charset);
  for (const char byte : bytes) literal.append({kDigits[byte >> 4 & 15], kDigits[byte & 15]});
  return literal + "'";
}

bool generatedIds(const LoggedStatement& logged) {
  return std::ranges::any_of(logged.variables, [](const LoggedStatement::Variable& variable) {
    return variable.type == EventType::IntVar && variable.body.starts_with(kInsertId);
  });
}

void addContext(waybill::Statement& statement, const LoggedStatement& logged, const Reading& reading) {
  const Session& session = reading.session;
  const auto flag = [](bool isSet) { return isSet ? "1" : "0"; };
  // `unique_checks` stays on: without it InnoDB may put off inserts, or keep duplicates.
  statement.settings = {
      {"sql_mode", std::to_string(session.sqlMode)},
      {"character_set_client", quoteText(reading.charset)},
      {"collation_connection", quoteText(collationOf(session.connectionCollation, reading).name)},
      {"collation_server", quoteText(collationOf(session.serverCollation, reading).name)},
      {"time_zone", quoteText(timeZoneOf(statement, reading))},
      {"auto_increment_increment", std::to_string(session.autoIncrementStep)},
      {"auto_increment_offset", std::to_string(session.autoIncrementOffset)},
      {"lc_time_names", std::to_string(session.locale)},
      {"foreign_key_checks", flag(!session.has(SessionFlag::NoForeignKeyChecks))},
      {"check_constraint_checks", flag(!session.has(SessionFlag::NoConstraintChecks))}};
  const auto& unlogged = reading.catalog.traits().unloggedSettings;
  statement.settings.insert(statement.settings.end(), unlogged.begin(), unlogged.end());
  std::string defaults;
  for (const auto& [usual, chosen] : session.defaultCollations)
    appendItem(defaults, collationOf(usual, reading).charset + "=" + collationOf(chosen, reading).name, ",");
  if (!defaults.empty()) statement.settings.push_back({"character_set_collations", quoteText(defaults)});

  // The server cuts a double down to microseconds, so a further digit keeps it from falling short.
  statement.inputs.push_back(
      fmt::format("timestamp = {}.{:06}3", logged.query.timestamp, session.microseconds));
  for (const LoggedStatement::Variable& variable : logged.variables)
    statement.inputs.push_back(assignmentOf(variable, reading));
}

}  // namespace waybill::mariadb
