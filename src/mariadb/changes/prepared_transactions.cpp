#include "mariadb/changes/prepared_transactions.h"

#include <fmt/core.h>

#include <algorithm>

namespace waybill::mariadb {
namespace {

using binlog::Transaction;
using binlog::TransactionReader;

/// Those that a file prepares and does not end, up to `limit`.
std::map<std::string, Transaction> leftPreparedIn(const std::string& file, binlog::Place limit,
                                                  const ServerLog& log) {
  std::map<std::string, Transaction> prepared;
  limit = std::min(limit, binlog::placeIn(file, UINT64_MAX));
  TransactionReader reader(log.dumps(), file, binlog::kFirstEventOffset, {});
  while (reader.point().place < limit) {
    if (reader.next(0) != TransactionReader::Step::Transaction) continue;
    const Transaction& transaction = reader.transaction();
    if (transaction.kind == Transaction::Kind::Whole || transaction.start >= limit) continue;
    prepared.erase(transaction.xid);
    if (transaction.kind == Transaction::Kind::Prepared) prepared.emplace(transaction.xid, transaction);
  }
  return prepared;
}

}  // namespace

void PreparedTransactions::add(const Transaction& prepared, size_t maxHeldBytes) {
  forget(prepared.xid);
  Transaction& kept = byXid_[prepared.xid] = prepared;
  if (heldBytes_ + kept.heldBytes() > maxHeldBytes) kept.release();
  heldBytes_ += kept.heldBytes();
}

void PreparedTransactions::forget(const std::string& xid) {
  if (const auto node = byXid_.extract(xid)) heldBytes_ -= node.mapped().heldBytes();
}

Transaction PreparedTransactions::take(const Transaction& commit, const ServerLog& log) {
  if (!byXid_.contains(commit.xid)) search(commit, log);
  Transaction prepared = std::move(byXid_.extract(commit.xid).mapped());
  heldBytes_ -= prepared.heldBytes();
  return prepared;
}

void PreparedTransactions::search(const Transaction& commit, const ServerLog& log) {
  const std::vector<std::string> files = log.files();
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    const uint32_t number = binlog::placeIn(*file, 0).file;
    if (number > commit.start.file) continue;
    std::map<std::string, Transaction> prepared = leftPreparedIn(*file, commit.start, log);
    // Those of an earlier file may have ended since.
    if (number != commit.start.file)
      std::erase_if(prepared, [&](const auto& one) { return one.first != commit.xid; });
    byXid_.merge(prepared);
    if (byXid_.contains(commit.xid)) return;
  }
  throw Error(
      ErrorKind::Failed,
      fmt::format("transaction {} commits an XA transaction whose rows have been purged from the binary "
                  "log; pass --resnapshot",
                  commit.gtid.text()));
}

}  // namespace waybill::mariadb
