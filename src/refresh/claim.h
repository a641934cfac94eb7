#pragma once

#include <functional>

#include "load/owned_run.h"
#include "refresh/context.h"

namespace waybill::refresh {

/// The sole right to change the records of a model or a workflow. It is a run in the load job's journal,
/// whose fence guards every commit.
class Claim {
 public:
  Claim(Context& context, OwnedRun& run) : context_(context), run_(run) {}

  const RunRecord& fence() const { return run_.claimed(); }
  /// Requested by the user, and once the claim is lost.
  const Cancellation& cancellation() const { return run_.cancellation(); }
  [[noreturn]] void throwLost() { run_.throwTakenOver(); }

  /// With retries. Throws if the claim is lost.
  void commit(const Records& records);
  /// Commits `attempt` as its next step, along with `others`.
  void advance(Attempt& attempt, Records others = {});

 private:
  Context& context_;
  OwnedRun& run_;
};

/// Runs `work` under the claim on `table`. Waits for a live owner as long as the job's `lockTimeout`, and
/// takes over from any other.
void withClaim(Context& context, const TableName& table, const LoadJob& job,
               const std::function<void(Claim&)>& work);

}  // namespace waybill::refresh
