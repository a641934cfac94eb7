#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ports/server.h"
#include "sets/members.h"

namespace waybill::sets {

/// What the journal holds about an unfinished set, as the evidence of its run. docs/journal.md has the
/// format.
struct SetRecord {
  struct Table {
    TableName name;
    Definition definition;
    bool lasts = false;
    /// Part of the table's run ids. Raising it makes the receipts so far count for nothing.
    uint32_t round = 1;
  };

  std::vector<Table> tables;
  std::optional<Instant> firstStop;  ///< Unset until the set is resumed: then its last heartbeat tells.

  std::string toJson() const;
  /// Nothing if the run has none, or a damaged one. Throws if it is of a later format.
  static std::optional<SetRecord> read(Journal& journal, const std::string& runKey);
};

/// The journal in which a target keeps its sets, as the runs of a table that cannot exist.
struct SetJournal {
  SetJournal(Server& server, std::chrono::milliseconds lockTimeout, const Cancellation& cancellation)
      : sink(server.sink({{"waybill", "sets"}, lockTimeout}, cancellation)), journal(open(*sink)) {}

  const std::unique_ptr<StagedSink> sink;
  const std::unique_ptr<Journal> journal;

 private:
  static std::unique_ptr<Journal> open(StagedSink& sink) {
    sink.resolveName();
    return sink.openJournal();
  }
};

}  // namespace waybill::sets
