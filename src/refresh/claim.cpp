#include "refresh/claim.h"

#include <fmt/core.h>

#include "load/claims.h"

namespace waybill::refresh {
namespace {

constexpr std::chrono::milliseconds kPause{500};
constexpr std::chrono::hours kClaimsKeptFor{24};

RunRecord claimRun(Context& context, Journal& journal, const TableName& table, const LoadJob& like) {
  const LoadJob job{.name = "waybill dbt", .lease = like.lease};
  LoadObserver silent{.note = [](const std::string&) {}};
  const Cancellation deadline(like.lockTimeout);
  for (bool waited = false;; waited = true) {
    Claims claims(job, journal, silent, context.report().warnings);
    try {
      claims.recover();
      if (const std::optional<RunRecord> run = claims.begin()) return *run;
    } catch (const Error&) {
      if (!claims.metRival()) throw;
      journal.unlockClaims();
      std::string rival = "another process";
      for (const RunRecord& run : journal.runs(0)) {
        if (!run.leaseExpired())
          rival = fmt::format("{} (since {})", run.owner, formatInstant(run.startedAt));
      }
      if (deadline.requested()) {
        throw Error(ErrorKind::LockTimeout, fmt::format("{} was working on {} for all of `lock_timeout`; run "
                                                        "the same command again when it has finished",
                                                        rival, table.describe()));
      }
      if (!waited)
        context.note()(fmt::format("waiting for {}, which is working on {}", rival, table.describe()));
      context.user().sleepFor(kPause);
    }
  }
}

void release(Context& context, OwnedRun& run, RunState state) {
  if (run.wasTakenOver()) return;
  context.tidy("a claim is left for a later run to close", [&] {
    run.continueWithin(context.patience());
    run.withJournal([&](Journal& journal) {
      if (state == RunState::Failed) return journal.dropStages(run.claimed().key);
      journal.prune(kClaimsKeptFor);
    });
    run.end(state, "", true);
  });
}

}  // namespace

void Claim::commit(const Records& records) {
  if (!context_.ask(&RefreshStore::commit, fence(), records)) throwLost();
}

void Claim::advance(Attempt& attempt, Records others) {
  ++attempt.step;
  others.attempt = attempt;
  commit(others);
}

void withClaim(Context& context, const TableName& table, const LoadJob& job,
               const std::function<void(Claim&)>& work) {
  const std::unique_ptr<Journal> journal =
      context.store().openJournal(table, job.lockTimeout, context.user());
  OwnedRun run(*journal, claimRun(context, *journal, table, job), context.user());
  Claim claim(context, run);
  try {
    work(claim);
  } catch (const Error&) {
    if (run.wasTakenOver() && !context.user().requested()) {
      throw Error(ErrorKind::Failed,
                  fmt::format("another process has taken over {}, because this one showed no sign of life",
                              table.describe()));
    }
    release(context, run, RunState::Failed);
    throw;
  }
  release(context, run, RunState::Succeeded);
}

}  // namespace waybill::refresh
