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

/// Nothing else removes the new table while its receipt is pending.
bool wasRenamed(Connection& connection, const TableName& target, const std::string& runKey) {
  return !tableExists(connection, newTableOf(runKey)) && tableExists(connection, target);
}

}  // namespace

bool pendReceipt(Connection& connection, const TableName& target, const RunRecord& run,
                 const Receipt& receipt) {
  const TextRow row = rowOf(target, receipt);
  std::string members;
  Parameters values;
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

void commitAndConfirm(Connection& connection, const std::string& runKey, const std::string& step) {
  connection.execute(fmt::format("BEGIN NOT ATOMIC COMMIT; {}; {} END", step, confirmation(runKey)));
}

void settleReceipt(Link& link, const TableName& target, const std::string& runKey) {
  link.lock(commitLock(runKey), link.lockTimeout(), "a publication that is committing");
  const bool pending =
      !link->query("SELECT 1 FROM waybill.runs WHERE run_key = ? AND pending_receipt IS NOT NULL", {runKey})
           .empty();
  if (pending && wasRenamed(*link, target, runKey)) {
    link->execute(fmt::format("BEGIN NOT ATOMIC {} END", confirmation(runKey)));
  } else if (pending) {
    link->execute("UPDATE waybill.runs SET pending_receipt = NULL WHERE run_key = ?", {runKey});
  }
  link.unlock(commitLock(runKey));
}

}  // namespace waybill::mariadb
