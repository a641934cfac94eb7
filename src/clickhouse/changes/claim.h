#pragma once

#include <chrono>
#include <span>

#include "clickhouse/changes/stream_tables.h"

namespace waybill::clickhouse {

/// The right to write one stream's rows and checkpoint.
///
/// Every such statement names a table that the next claimant takes away, so one that arrives later fails. And
/// all of them have the same query id, which the server gives to one query at a time, so the next claimant
/// can wait for one that has begun.
class Claim {
 public:
  /// `tables` must outlive it.
  Claim(const StreamTables& tables, std::chrono::milliseconds lockTimeout);

  /// Gives what earlier claimants left, once none of them can change the target or its checkpoint any more.
  Sighting take(Link& link);
  /// As `StreamTables::look`. Throws if the claim is lost, so nothing in the answer is a later claimant's.
  Sighting look(Link& link) const;

  /// A condition that is true, and that cannot be evaluated once the claim is lost.
  std::string condition() const;
  /// For a statement that has `condition`, or else names a stage or scratch table that was created before
  /// one with `condition` succeeded.
  uint64_t execute(Link& link, Query statement, std::span<const std::string_view> data = {}) const;

  /// Runs `step`, and if it fails because the claim is lost, says so instead.
  template <class Step>
  auto explaining(Link& link, Step step) const {
    try {
      return step();
    } catch (const ServerError& error) {
      if (error.kind() == ErrorKind::Failed) look(link);
      throw;
    }
  }

 private:
  template <class Step>
  auto inTurn(Link& link, Step step) const;

  const StreamTables& tables_;
  const std::chrono::milliseconds patience_;
  const std::string queryId_;
  TableName name_;
};

}  // namespace waybill::clickhouse
