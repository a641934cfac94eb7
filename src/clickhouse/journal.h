#pragma once

#include <memory>

#include "clickhouse/attempts.h"
#include "clickhouse/known_server.h"
#include "ports/server.h"

namespace waybill::clickhouse {

/// What a sink has learned, and its journal therefore need not ask.
struct Hints {
  std::shared_ptr<KnownServer> server = std::make_shared<KnownServer>();
  /// Set by a publication, on the thread that then finishes its run.
  std::shared_ptr<std::optional<Commit>> commit = std::make_shared<std::optional<Commit>>();
};

/// The journal of `options.table`, which has its database. `pool` and `cancellation` must outlive it.
std::unique_ptr<Journal> makeJournal(ClientPool& pool, const SinkOptions& options,
                                     const Cancellation& cancellation, Hints hints = {});

}  // namespace waybill::clickhouse
