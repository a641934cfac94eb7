#include <fmt/core.h>

#include "core/number_text.h"
#include "core/random_key.h"
#include "load/claims.h"
#include "refresh/open_attempt.h"
#include "refresh/refresh.h"

namespace waybill::refresh {
namespace {

class Adopter {
 public:
  Adopter(Context& context, Claim& claim, const Model& model, bool rebuild)
      : context_(context),
        model_(model),
        rebuild_(rebuild),
        tables_(context, claim, model, claim.cancellation()),
        adoption_{.model = &model} {}

  Adoption run() {
    Head& head = adoption_.head = {.relation = tables_.relation(),
                                   .model = model_.id,
                                   .contractHash = contractHash(model_),
                                   .target = tables_.targetName()};
    head.relationId = findOrCreateTable();
    tables_.table->proveModel();
    std::optional<Head> former = context_.ask(&RefreshStore::head, head.relation);
    const bool isSameModel = former && former->contractHash == head.contractHash &&
                             former->relationId == head.relationId && former->target == head.target;
    std::optional<Attempt> superseded = former ? endOpenAttempt(*former, isSameModel) : std::nullopt;
    tables_.table->prepareForMerges();
    endAbandonedLoads();

    establishBaseline();
    head.rows = head.baselineRows;
    if (former) head.checkpoint = former->checkpoint;
    if (isSameModel && adoption_.action == Adoption::Action::Compared &&
        former->generation.uuid == head.generation.uuid)
      adoption_.action = Adoption::Action::Unchanged;
    superseded ? tables_.claim.advance(*superseded, {.head = head}) : tables_.claim.commit({.head = head});
    return adoption_;
  }

 private:
  int64_t findOrCreateTable() {
    if (const std::optional<int64_t> id = tables_.table->inspect()) return *id;
    if (targetHasRows()) {
      throw Blocked(kBaselineDiffers,
                    fmt::format("target {} has rows, and SQL Server has no table {}; build that with `dbt "
                                "run`, or drop the target",
                                adoption_.head.target.describe(), tables_.relation().describe()));
    }
    tables_.table->create();
    adoption_.createdRelation = true;
    return tables_.table->inspect().value();
  }

  std::unique_ptr<StagedSink> sink() const {
    std::unique_ptr<StagedSink> sink =
        tables_.target().sink(model_.publication.sinkOptions(), tables_.cancellation);
    sink->resolveName();
    return sink;
  }

  bool targetHasRows() const {
    const std::unique_ptr<StagedSink> target = sink();
    return target->inspect().exists && target->hasRows();
  }

  /// Gives the attempt if it could be neither completed nor undone. It stays open until there is a baseline.
  std::optional<Attempt> endOpenAttempt(Head& former, bool isSameModel) {
    const std::optional<Attempt> open = context_.ask(&RefreshStore::openAttempt, former.relation);
    if (!open) return std::nullopt;
    OpenAttempt attempt(tables_, former, *open);
    try {
      if (isSameModel) attempt.settle();
      if (isSameModel && attempt.record().open) attempt.undo();
    } catch (const Blocked& refusal) {
      attempt.noteFailure(refusal);
    }
    return attempt.record().open ? std::optional(attempt.superseded()) : std::nullopt;
  }

  /// None of them may exchange the target after it has been compared.
  void endAbandonedLoads() {
    const std::unique_ptr<StagedSink> target = sink();
    const std::unique_ptr<Journal> journal = target->openJournal();
    LoadObserver observer{.note = context_.note()};
    const LoadJob job = baselineLoad();
    Claims(job, *journal, observer, context_.report().warnings).recover();
  }

  LoadJob baselineLoad() const {
    LoadJob job = model_.publication;
    job.runId = "dbt-baseline-" + randomKey();
    job.lockSource = true;
    job.requireEmptyTarget = !rebuild_;
    job.verification = Verification::Content;
    job.generations.emplace();
    return job;
  }

  void establishBaseline() {
    const std::optional<Generation> current = tables_.generations()->current();
    if (rebuild_ || !current) return load();
    const Comparison comparison = tables_.compare(std::nullopt);
    if (!comparison.equal && comparison.digests[kTargetSide].rows == 0) return load();
    if (!comparison.equal) {
      throw Blocked(
          kBaselineDiffers,
          fmt::format(
              "the two tables differ: {}. `waybill compare` shows the rows. If SQL Server's table is right, "
              "`waybill dbt adopt --rebuild` loads the target anew from it",
              describeDifference(comparison)));
    }
    Head& head = adoption_.head;
    head.generation = *current;
    head.baselineRows = comparison.digests[kTargetSide].rows;
    head.baselineDigest = formatHex(comparison.digests[kTargetSide].sum);
    tables_.checkTarget(head);
  }

  void load() {
    const LoadJob job = baselineLoad();
    // Storing nothing still checks the fence.
    const LoadReport report = tables_.load(job, nullptr, [&] { tables_.claim.commit({}); });
    if (report.failure) throwFailure(report);
    const Succession succession =
        context_.retried([&] { return tables_.generations()->successionOf(job.runId); });
    if (succession.outcome != Succession::Outcome::Published)
      throw Blocked(kCommitUnknown,
                    "it cannot be proven that the baseline was published; run `waybill dbt adopt` again");
    Head& head = adoption_.head;
    head.generation = succession.next;
    head.baselineRows = report.receipt.value().rows;
    head.baselineDigest = report.receipt->digest;
    adoption_.action = rebuild_ ? Adoption::Action::Rebuilt : Adoption::Action::Loaded;
  }

  Context& context_;
  const Model& model_;
  const bool rebuild_;
  ModelTables tables_;
  Adoption adoption_;
};

}  // namespace

void adoptModel(Context& context, const Model& model, bool rebuild) {
  context.attempt(model.id, [&] {
    context.ask(&RefreshStore::create);
    withClaim(context, model.publication.sourceTable, model.publication, [&](Claim& claim) {
      context.report().adoptions.push_back(Adopter(context, claim, model, rebuild).run());
    });
  });
}

}  // namespace waybill::refresh
