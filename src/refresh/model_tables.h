#pragma once

#include <memory>

#include "compare/compare.h"
#include "refresh/claim.h"

namespace waybill::refresh {

/// Changes with whatever makes the model's old rows mean something else.
std::string contractHash(const Model& model);

/// A claimed model, with its table in SQL Server and its target. The arguments must outlive it.
struct ModelTables {
  /// `cancellation` is for the work on rows, and not for that on records.
  ModelTables(Context& context, Claim& claim, const Model& model, const Cancellation& cancellation);

  const TableName& relation() const { return model.publication.sourceTable; }
  Server& source() const { return context.servers().at(model.publication.source); }
  Server& target() const { return context.servers().at(model.publication.target); }
  /// The target's name with its database.
  TableName targetName() const;
  std::unique_ptr<Generations> generations() const;

  /// Throws Blocked unless the model is adopted with its present contract and target.
  Head requireHead() const;
  /// Throws Blocked unless the target is still the head's generation, untouched.
  void checkTarget(const Head& head) const;
  /// Compares the two tables by content: one day, or else all.
  Comparison compare(const std::optional<std::string>& day) const;
  /// Runs a load into the target. `seal` and `beforeCommit` may be unset.
  LoadReport load(const LoadJob& job, std::function<void(const Digest&)> seal,
                  std::function<void()> beforeCommit) const;
  /// Throws the failure of a load that has one.
  [[noreturn]] void throwFailure(const LoadReport& report) const;
  /// The sentence that tells how to get out of a divergence.
  std::string rebuildAdvice() const;

  Context& context;
  Claim& claim;
  const Model& model;
  const Cancellation& cancellation;
  const std::unique_ptr<ModelTable> table;
};

/// Says in a few words how two tables differ.
std::string describeDifference(const Comparison& comparison);

}  // namespace waybill::refresh
