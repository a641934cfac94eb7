#include "mssql/changes/table_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "mssql/changes/snapshot.h"

namespace waybill::mssql::changes {
namespace {

constexpr int kContextFormat = 1;

}  // namespace

const std::string_view kRecoveryFork =
    "IF OBJECT_ID('sys.database_recovery_status') IS NOT NULL SELECT CAST(recovery_fork_guid AS "
    "nvarchar(36)) AS fork FROM sys.database_recovery_status WHERE database_id = DB_ID()";

std::string forkIn(const Results& results, size_t others) {
  return results.size() > others && !results.back().empty() ? results.back()[0].text("fork") : "";
}

bool knownToDiffer(const std::string& one, const std::string& other) {
  return !one.empty() && !other.empty() && one != other;
}

std::string withFix(const std::string& text, const std::string& fix) {
  return fmt::format("{}:\n      {}", text, fix);
}

void demandSnapshot(const std::string& reason, const std::string& fix) {
  throw Error(
      ErrorKind::Failed,
      fix.empty()
          ? reason + ". To copy the table as it is now and go on from there, run again with --resnapshot"
          : withFix(reason + ". Run this, and then run again with --resnapshot", fix));
}

std::string shownLiteral(std::string_view text) {
  std::string literal = "N'";
  for (const char byte : text) literal.append(byte == '\'' ? 2 : 1, byte);
  return literal + "'";
}

std::string writeContext(nlohmann::json fields) {
  fields["format"] = kContextFormat;
  return fields.dump();
}

nlohmann::json readContext(const Position& position) {
  nlohmann::json fields = nlohmann::json::parse(position.context, nullptr, false);
  if (!fields.is_object() || fields["format"] != kContextFormat)
    demandSnapshot("the checkpoint is damaged, or was written by a later version of waybill");
  return fields;
}

std::chrono::milliseconds elapsed(Instant from, Instant to) {
  return std::chrono::milliseconds(
      std::max<int64_t>(0, static_cast<int64_t>((to.nanos - from.nanos) / 1'000'000)));
}

void TableReader::withLink(const std::function<void(Link&)>& work) {
  pool_.withLink(cancellation_, [&](Link& link) {
    if (database_.serverVersion.empty()) database_ = pool_.database(link);
    work(link);
  });
}

void TableReader::admit(Problems& problems) {
  withLink([&](Link& /*link*/) { admitDatabase(problems); });
}

std::optional<Subject> TableReader::find(Link& link, TableName name) {
  if (name.schema.empty()) name.schema = database_.defaultSchema;
  std::optional<SourceEntry> entry = describeTable(link, name, database_);
  if (!entry) return std::nullopt;
  Concealment concealment = findConcealment(link, *entry, database_);
  return Subject{std::move(name), std::move(*entry), std::move(concealment)};
}

Subject TableReader::examine(Link& link, const TableName& name) {
  std::optional<Subject> subject = find(link, name);
  if (!subject)
    throw Error(ErrorKind::Failed,
                fmt::format("{} has no table {}, or login {} may not see it", pool_.endpoint().describe(),
                            name.describe(), pool_.endpoint().user));
  return std::move(*subject);
}

void TableReader::checkUnchanged(Link& link, const Subject& subject) {
  const Subject now = examine(link, subject.name);
  if (now.entry.id != subject.entry.id || now.entry.columns != subject.entry.columns ||
      now.concealment != subject.concealment)
    throw Error(ErrorKind::Transient,
                fmt::format("{} was altered while its changes were read", subject.name.describe()));
}

Shape TableReader::emptyShape(const Subject& subject) const {
  return {{subject.name.describe(), database_.serverVersion, {}, subject.entry.design}};
}

std::optional<Shape> TableReader::shapeOf(const TableName& table, const Position* at, Problems& problems) {
  std::optional<Shape> shape;
  withLink([&](Link& link) {
    const std::optional<Subject> subject = find(link, table);
    if (!subject) return;
    if (!subject->entry.isTable())
      return problems.add(fmt::format(
          "{} is a view, and only tables have changes; follow the tables behind it", table.describe()));
    for (const CatalogColumn& column : subject->entry.columns) {
      if (column.name.starts_with(kHiddenPrefix))
        return problems.add(fmt::format(
            "{} has the column {}, and waybill keeps names that start with {} for itself; rename it",
            table.describe(), column.name, kHiddenPrefix));
    }
    shape = shapeAt(link, *subject, at, problems);
  });
  if (shape) warnOnce(table, *shape);
  return shape;
}

void TableReader::warnOnce(const TableName& table, const Shape& shape) {
  for (const std::string& warning : shape.warnings) {
    if (warned_.insert(warning).second) options_.warn(table, warning);
  }
}

std::optional<SourceTable> TableReader::describe(const TableName& table, const Position* at,
                                                 Problems& problems) {
  if (at == nullptr) {
    // Only a snapshot knows all that stands in its way.
    bool exists = false;
    withLink([&](Link& link) {
      exists =
          objectExists(link, {table.schema.empty() ? database_.defaultSchema : table.schema, table.name});
    });
    return exists ? snapshotOf(table)->admit(problems) : std::nullopt;
  }
  described_ = shapeOf(table, at, problems);
  return described_ ? std::optional(described_->table) : std::nullopt;
}

std::unique_ptr<Snapshot> TableReader::snapshotOf(const TableName& table) {
  SnapshotSteps steps;
  steps.describe = [this, table](Problems& problems) { return shapeOf(table, nullptr, problems); };
  steps.start = [this, table] {
    Position position;
    withLink([&](Link& link) { position = positionNow(link, examine(link, table)); });
    return position;
  };
  steps.check = [this, table](const Position& position) {
    withLink([&](Link& link) { check(link, examine(link, table), position); });
  };
  return makeSnapshot(pool_, {.table = table, .lock = options_.lock, .quiet = options_.quiet},
                      std::move(steps), cancellation_);
}

std::vector<std::unique_ptr<Snapshot>> TableReader::snapshots(std::span<const TableName> tables) {
  std::vector<std::unique_ptr<Snapshot>> snapshots;
  for (const TableName& table : tables) snapshots.push_back(snapshotOf(table));
  return snapshots;
}

Position TableReader::earliest(const TableName& table) {
  Position position;
  withLink([&](Link& link) { position = firstPosition(link, examine(link, table)); });
  return position;
}

std::optional<BatchEnd> TableReader::redefinition(const Cursor& cursor, const Shape& shape) {
  warnOnce(cursor.table, shape);
  if (shape.matches(described_.value())) return std::nullopt;
  const std::string cause = fmt::format("the columns of {} changed", shape.table.name);
  // An empty batch would count as the one that has to reach beyond the snapshot.
  if (cursor.followsSnapshot) throw Error(ErrorKind::Transient, cause);
  return BatchEnd{{cursor.position},
                  {{TableEvent::Kind::Redefined, cursor.table, cursor.position, {}, cause}}};
}

BatchEnd TableReader::read(std::span<const Cursor> cursors, const BatchLimits& limits,
                           ChangeListener& listener) {
  if (cursors.size() != 1) throw std::logic_error("each SQL Server table has its own reader");
  BatchEnd end;
  withLink([&](Link& link) { end = readBatch(link, cursors[0], limits, listener); });
  return end;
}

StreamHealth TableReader::health(const TableName& table, const Position& position) {
  StreamHealth health;
  try {
    withLink([&](Link& link) { health = measure(link, examine(link, table), position); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Failed && error.kind() != ErrorKind::Usage) throw;
    health.problem = error.what();
  }
  return health;
}

}  // namespace waybill::mssql::changes
