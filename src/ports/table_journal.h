#pragma once

#include <span>
#include <string_view>

#include "core/table_name.h"
#include "core/text_row.h"
#include "ports/journal.h"

namespace waybill {

/// What a journal does on any server that has transactions and named locks, in terms of the rows of
/// journal_row.h. A database adds the statements.
class TableJournal : public Journal {
 public:
  std::vector<RunRecord> runs(size_t closedRuns) final;
  bool ownerIsConnected(const RunRecord& run, std::chrono::milliseconds grace) final;
  RunRecord add(const RunRecord& run) final;
  std::optional<RunRecord> takeOver(const RunRecord& run, const std::string& owner,
                                    std::chrono::milliseconds lease) final;
  bool update(const RunRecord& run, RunState from, const std::optional<std::string>& evidence) final;
  bool heartbeat(const RunRecord& run) final;
  std::optional<RunRecord> find(const std::string& runKey) final;
  std::optional<Receipt> receiptOfRun(const std::string& runKey) final;
  std::optional<Receipt> receiptOfRunId(const std::string& runId) final;

 protected:
  /// A stage that stays locked belongs to a paused process, and is left for a later run to drop.
  static constexpr std::chrono::milliseconds kDropWait{5000};

  explicit TableJournal(TableName target) : target_(std::move(target)) {}
  const TableName& target() const { return target_; }

  /// The runs that have all these values, newest first. With a `limit` of 0, all of them.
  virtual std::vector<TextRow> selectRuns(const TextRow& values, size_t limit) = 0;
  virtual std::vector<TextRow> selectReceipts(const TextRow& values) = 0;
  virtual void insertRun(const TextRow& row) = 0;
  /// Renews the lease and stores `values`, if the run still has its fence and one of `states`, or any
  /// state if there are none. Waits for a publication that is committing.
  virtual bool updateRun(const RunRecord& run, const TextRow& values, std::span<const RunState> states) = 0;

  /// Whether another session holds the lock for all of `wait`.
  virtual bool isHeld(const std::string& lock, std::chrono::milliseconds wait) = 0;
  /// Holds the lock from now on, on later connections too.
  virtual void showPresence(const std::string& lock) = 0;
  /// Asks again for those that a lost connection held, which the server may not have noticed until now.
  virtual void regainPresence() = 0;

 private:
  TextRow ofTarget(std::string column, std::string value) const;

  const TableName target_;
};

}  // namespace waybill
