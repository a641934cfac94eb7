#pragma once

#include <fmt/core.h>

#include "load/load_job.h"
#include "load/load_report.h"
#include "load/owned_run.h"

namespace waybill {

/// What every step of a claimed run works with.
struct RunContext {
  const LoadJob& job;
  StagedSink& sink;
  OwnedRun& run;
  PhaseClock& clock;
  LoadObserver& observer;
  bool isWorker = false;  ///< Its sessions come from StagedSink::connectWorker.

  RunContext forWorkers() const { return {job, sink, run, clock, observer, true}; }

  void noteRetry(std::string_view what, const Error& error) const {
    observer.note(fmt::format("retrying {}: {}", what, error.what()));
    run.countRetry();
  }

  /// Calls `use(*session, attempt)` with retries. Connects when `session` is empty, and empties it after
  /// a failure. `what` names the work for the user.
  template <class Use>
  auto withSession(std::unique_ptr<SinkSession>& session, const Cancellation& cancellation,
                   std::string_view what, Use use) const {
    const auto attempt = [&](uint32_t number) {
      try {
        if (!session) {
          session = isWorker ? sink.connectWorker(run.claimed(), cancellation)
                             : sink.connect(run.claimed(), cancellation);
        }
        return use(*session, number);
      } catch (...) {
        session.reset();
        throw;
      }
    };
    return withRetries(cancellation, attempt, [&](const Error& error) { noteRetry(what, error); });
  }
};

}  // namespace waybill
