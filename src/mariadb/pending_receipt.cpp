#include "mariadb/pending_receipt.h"

#include <fmt/core.h>

#include <array>

#include "core/text_list.h"
#include "mariadb/journal_tables.h"
#include "mariadb/own_names.h"

namespace waybill::mariadb {
namespace {

/// What a receipt has and its run has not.
constexpr std::array<std::string_view, 5> kPendingColumns = {"source", "row_count", "removed_rows", "digest",
                                                             "digest_version"};

/// The statements of one transaction, each with its semicolon.
std::string confirmation(const std::string& runKey) {
  std::string columns;
  std::string values;
  for (const std::string_view column : kPendingColumns) {
    appendItem(columns, column);
    appendItem(values, fmt::format("JSON_VALUE(pending_receipt, '$.{}')", column));
  }
  // The row is locked for writing first, or a heartbeat that queues for it could cause a deadlock.
  return fmt::format(
      "START TRANSACTION; UPDATE waybill.runs SET state = {3} WHERE run_key = {4}; INSERT INTO "
      "waybill.receipts ({0}, {1}, snapshot_at, published_at) SELECT {0}, {2}, started_at, UTC_TIMESTAMP(6) "
      "FROM waybill.runs WHERE run_key = {4}; UPDATE waybill.runs SET pending_receipt = NULL WHERE run_key = "
      "{4}; COMMIT;",
      kCommonColumns, columns, values, quoteText(nameOf(RunState::Published)), quoteText(runKey));
}

/// Nothing removes a run's tables while its receipt is pending.
bool hasTrace(Connection& connection, const std::string& trace, const TableName& target,
              const std::string& runKey) {
  if (trace == "mark")
    return !connection.query("SELECT published FROM " + quoteTable(markTableOf(runKey))).empty();
  return !tableExists(connection, newTableOf(runKey)) &&
         !tableExists(connection, newTableBeside(target, runKey)) && tableExists(connection, target);
}

}  // namespace

bool pendReceipt(Connection& connection, const TableName& target, const RunRecord& run,
                 const Receipt& receipt, Trace trace) {
  const TextRow row = rowOf(target, receipt);
  std::string members = "'trace', ?";
  Parameters values{trace == Trace::Mark ? "mark" : "rename"};
  for (const std::string_view column : kPendingColumns) {
    if (row.isNull(column)) continue;
    appendItem(members, quoteText(column) + ", ?");
    values.emplace_back(row.text(column));
  }
  TextRow pending;
  pending.add("pending_receipt",
              connection.queryRow(fmt::format("SELECT JSON_OBJECT({})", members), values).first());
  return updateRunRow(connection, run, pending, std::array{RunState::Publishing});
}

void commitAndConfirm(Link& link, const std::string& runKey, const std::string& statement) {
  link->execute(fmt::format("BEGIN NOT ATOMIC COMMIT; {}; {} DO RELEASE_LOCK({}); END", statement,
                            confirmation(runKey), quoteText(commitLock(runKey))));
}

void settleReceipt(Link& link, const TableName& target, const std::string& runKey) {
  link.lock(commitLock(runKey), link.lockTimeout(), "a publication that is committing");
  const std::vector<TextRow> pending = link->query(
      "SELECT JSON_VALUE(pending_receipt, '$.trace') AS trace FROM waybill.runs WHERE run_key = ? AND "
      "pending_receipt IS NOT NULL",
      {runKey});
  if (!pending.empty() && hasTrace(*link, pending[0].text("trace"), target, runKey)) {
    link->execute(fmt::format("BEGIN NOT ATOMIC {} END", confirmation(runKey)));
  } else if (!pending.empty()) {
    link->execute("UPDATE waybill.runs SET pending_receipt = NULL WHERE run_key = ?", {runKey});
  }
  link.unlock(commitLock(runKey));
}

}  // namespace waybill::mariadb
