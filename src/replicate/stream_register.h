#pragma once

#include <map>
#include <memory>

#include "load/owned_run.h"
#include "replicate/replicate_job.h"

namespace waybill::replicate {

/// The processes that are following tables into a server, as runs in its journal.
class StreamRegister {
 public:
  StreamRegister(const ReplicateJob& job, Server& target, const Cancellation& cancellation);

  /// The live process that follows each of the job's tables, by position in `tables`.
  std::map<size_t, std::string> owners(const std::vector<TableName>& tables);
  /// Shows this process as following the tables until the register is destroyed. Throws if a live one follows
  /// any. That spares two runners a fight; it is the sinks' fences that keep the targets right.
  OwnedRun& enter(const std::vector<TableName>& tables);
  /// Takes the entry out. May fail without harm, since the next process clears it.
  void leave();

 private:
  std::string entryOf(const TableName& table) const;
  std::vector<size_t> sharedWith(const RunRecord& run, const std::vector<TableName>& tables);

  const ReplicateJob& job_;
  const Cancellation& cancellation_;
  const std::unique_ptr<StagedSink> sink_;
  std::unique_ptr<Journal> journal_;
  std::optional<Cancellation> patience_;
  std::optional<OwnedRun> run_;
};

}  // namespace waybill::replicate
