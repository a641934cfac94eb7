#include <fmt/core.h>

#include "core/number_text.h"
#include "core/random_key.h"
#include "load/claims.h"
#include "load/load_plan.h"
#include "refresh/garbage.h"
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
    const bool keepsDays = isSameModel && head.rows >= former->rows;
    if (keepsDays) head.checkpoint = former->checkpoint;
    if (isSameModel && adoption_.action == Adoption::Action::Compared &&
        !context_.retried([&] { return tables_.generations()->divergence(former->generation); }))
      adoption_.action = Adoption::Action::Unchanged;
    if (former && former->target != head.target) leaveTarget(former->target);
    const Records records{.head = head, .voidsCheckpoints = !keepsDays};
    superseded ? tables_.claim.advance(*superseded, records) : tables_.claim.commit(records);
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
      if (isSameModel && attempt.record().open) {
        attempt.undo();
        attempt.warnOfUndoing();
      }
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

  /// gc knows only the head's target, so this is the last look at the generations of the former one.
  void leaveTarget(const TableName& former) {
    context_.tidy(
        fmt::format("{}: the generations of {} are left to drop by hand", model_.id, former.describe()), [&] {
          collect(context_, &tables_.claim, model_);
          for (const RetainedGeneration& generation :
               tables_.target().generations(former, tables_.cancellation)->retained()) {
            context_.report().warnings.push_back(fmt::format(
                "{}: {} is a generation of its former target {}; drop it by hand when you drop that",
                model_.id, generation.table.describe(), former.describe()));
          }
        });
  }

  /// Otherwise each refresh would find this out, and only after its merge.
  void checkPublishable() const {
    LoadJob job = baselineLoad();
    job.lockSource = job.requireEmptyTarget = false;
    job.quietSource = true;
    job.window = windowOfDay(model_.eventTime, "2000-01-01");
    const std::unique_ptr<TableSource> source =
        tables_.source().source(job.sourceOptions(), tables_.cancellation);
    const std::unique_ptr<StagedSink> target = tables_.target().sink(job.sinkOptions(), tables_.cancellation);
    Problems problems;
    std::optional<TargetTable> found = target->inspect();
    admit(
        job, *source, *target, [&] { return found; }, problems);
    problems.throwIfAny();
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
    context_.retried([&] { checkPublishable(); });
    const Comparison comparison = tables_.compare(std::nullopt);
    if (!comparison.equal && comparison.digests[kTargetSide].rows == 0) return load();
    if (!comparison.equal) {
      throw Blocked(kBaselineDiffers,
                    fmt::format("the two tables differ: {}. `waybill compare` shows the rows. {}",
                                describeDifference(comparison), tables_.rebuildAdvice()));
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
    if (report.failure) tables_.throwFailure(report);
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
