#include "mariadb/apply/mirror_store.h"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <utility>

#include "core/random_key.h"
#include "mariadb/journal_tables.h"

namespace waybill::mariadb {
namespace {

/// How long an earlier claimant has to finish its step before it is taken for stalled.
constexpr std::chrono::milliseconds kGrace{1000};

/// Runs `work`. False if a table that it needs is missing.
template <class Work>
bool findsTables(Work work) {
  try {
    work();
  } catch (const ServerError& error) {
    if (error.number() != ER_NO_SUCH_TABLE && error.number() != ER_BAD_DB_ERROR) throw;
    return false;
  }
  return true;
}

void createTables(Connection& connection) {
  connection.execute("CREATE DATABASE IF NOT EXISTS waybill CHARACTER SET utf8mb4");
  connection.execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.checkpoints (generation varchar(64) NOT NULL, batch bigint NOT "
      "NULL, "
      "has_rows boolean NOT NULL, checkpoint longtext NOT NULL, PRIMARY KEY (generation, batch)) {}",
      kOwnTableOptions));
  connection.execute(fmt::format(
      "CREATE TABLE IF NOT EXISTS waybill.mirrors (target_schema varchar(64) NOT NULL, target_table "
      "varchar(64) NOT NULL, claim varchar(32) NOT NULL, PRIMARY KEY (target_schema, target_table)) {}",
      kOwnTableOptions));
}

/// A copy of a mirror's definition has its comment, and so has a mirror that someone has emptied. This shows
/// that neither has the rows of its checkpoint.
std::string hasRows(const Generation& generation) {
  return generation.columnStore ? "FALSE"
                                : fmt::format("EXISTS (SELECT 1 FROM {})", quoteTable(generation.rows));
}

/// Ends a session that waits for its client. One that the server is working for ends its step by itself.
void killIfWaiting(Connection& connection, const std::string& lock) {
  for (const TextRow& holder : connection.query("SELECT id FROM information_schema.processlist WHERE id = "
                                                "IS_USED_LOCK(?) AND (command = 'Sleep' OR "
                                                "info LIKE 'LOAD DATA%')",
                                                {lock})) {
    try {
      connection.execute(fmt::format("KILL {}", holder.number("id")));
    } catch (const ServerError& error) {
      if (error.number() != ER_NO_SUCH_THREAD && error.number() != ER_KILL_DENIED_ERROR) throw;
    }
  }
}

}  // namespace

int64_t lastBatch(Connection& connection, const Generation& generation) {
  if (!generation.columnStore) return 0;
  return connection.queryRow("SELECT MAX(batch) AS batch FROM " + generation.batchTable()).number("batch");
}

void MirrorStore::seizeLock(Link& link) const {
  const std::string lock = tableLock("mirror", target_);
  for (auto left = link.lockTimeout(); !link.tryLock(lock, kGrace); left -= kGrace) {
    killIfWaiting(*link, lock);
    if (left <= kGrace) return link.lock(lock, kGrace, "an earlier writer of the mirror");
  }
}

void MirrorStore::claim(Link& link) {
  seizeLock(link);
  claim_ = randomKey();
  const auto write = [&] {
    link->execute("DO (SELECT 1 FROM waybill.checkpoints LIMIT 0)");
    link->execute("REPLACE INTO waybill.mirrors (target_schema, target_table, claim) VALUES (?, ?, ?)",
                  {target_.schema, target_.name, claim_});
  };
  if (findsTables(write)) return;
  createTables(*link);
  write();
}

TextRow MirrorStore::lockAndSelect(Link& link, const std::string& items) const {
  link.lock(tableLock("mirror", target_), std::max(link.lockTimeout(), kGrace),
            "another writer of the mirror");
  // A plain read could come from the snapshot of a transaction that began before the lock was taken.
  std::vector<TextRow> rows = link->query(fmt::format(
      "SELECT {} FROM waybill.mirrors WHERE target_schema = {} AND target_table = {} AND claim = {} LOCK IN "
      "SHARE MODE",
      items, quoteText(target_.schema), quoteText(target_.name), quoteText(claim_)));
  if (rows.empty()) {
    throw Error(ErrorKind::Failed,
                fmt::format("target {} was taken over by another process", target_.describe()));
  }
  return std::move(rows[0]);
}

void MirrorStore::enter(Link& link) const {
  lockAndSelect(link, "1");
}

bool MirrorStore::enterTable(Link& link, const Generation& generation) const {
  const std::string named = fmt::format("table_schema = {} AND table_name = {}", quoteText(target_.schema),
                                        quoteText(target_.name));
  const std::string items = fmt::format(
      "(SELECT table_comment FROM information_schema.tables WHERE {0}) AS mark, (SELECT has_rows <= {1} FROM "
      "waybill.checkpoints WHERE generation = {2} AND batch = 0) AS is_whole, (SELECT COUNT(*) FROM "
      "information_schema.statistics WHERE {0} AND non_unique = 0 AND index_name <> 'PRIMARY') AS other_keys",
      named, hasRows(generation), quoteText(generation.mark.generation));
  TextRow row;
  if (!findsTables([&] { row = lockAndSelect(link, items); }) || row.text("mark") != generation.mark.text() ||
      !row.flag("is_whole"))
    refuseLoss();
  return row.flag("other_keys");
}

void MirrorStore::refuseLoss() const {
  throw Error(
      ErrorKind::Failed,
      fmt::format("target {} was dropped, emptied or replaced by someone else; run again to build it anew",
                  target_.describe()));
}

std::optional<MirrorStore::Stored> MirrorStore::read(Connection& connection,
                                                     const Generation& generation) const {
  std::optional<Stored> stored;
  findsTables([&] {
    // Without the lock, the mirror may move on between the two reads.
    for (std::optional<int64_t> tried; !stored;) {
      const int64_t batch = lastBatch(connection, generation);
      if (std::exchange(tried, batch) == batch) return;
      for (const TextRow& row : connection.query(
               fmt::format(
                   "SELECT checkpoint FROM waybill.checkpoints WHERE generation = ? AND batch = ? AND "
                   "has_rows <= {}",
                   hasRows(generation)),
               {generation.mark.generation, batch}))
        stored = Stored{row.text("checkpoint"), batch};
    }
  });
  return stored;
}

void MirrorStore::add(Connection& connection, const Generation& generation, const Stored& stored) const {
  connection.execute(
      fmt::format(
          "INSERT INTO waybill.checkpoints (generation, batch, has_rows, checkpoint) VALUES (?, ?, {}, ?)",
          hasRows(generation)),
      {generation.mark.generation, stored.batch, stored.checkpoint});
}

void MirrorStore::update(Connection& connection, const Generation& generation, const Stored& stored) const {
  const Outcome outcome = connection.execute(
      fmt::format(
          "UPDATE waybill.checkpoints SET checkpoint = ?, has_rows = {} WHERE generation = ? AND batch = ?",
          hasRows(generation)),
      {stored.checkpoint, generation.mark.generation, stored.batch});
  if (outcome.rows != 1) refuseLoss();
}

void MirrorStore::keepOnly(Connection& connection, const std::string& generation, int64_t batch) const {
  // Deleting a range would lock the row after it, which is another mirror's.
  for (const TextRow& row : connection.query("SELECT generation, batch FROM waybill.checkpoints WHERE "
                                             "generation LIKE ? AND NOT (generation = ? "
                                             "AND batch = ?)",
                                             {mirrorPrefix(target_) + "%", generation, batch})) {
    connection.execute("DELETE FROM waybill.checkpoints WHERE generation = ? AND batch = ?",
                       {row.text("generation"), row.number("batch")});
  }
}

std::vector<std::string> MirrorStore::list(Connection& connection, const std::string& schema) {
  std::vector<std::string> names;
  if (!tableExists(connection, ownTable("mirrors"))) return names;
  for (const TextRow& row : connection.query(
           "SELECT target_table FROM waybill.mirrors WHERE target_schema = ? ORDER BY target_table",
           {schema}))
    names.push_back(row.text("target_table"));
  return names;
}

}  // namespace waybill::mariadb
