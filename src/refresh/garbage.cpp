#include "refresh/garbage.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "refresh/refresh.h"

namespace waybill::refresh {
namespace {

constexpr std::string_view kGeneration = "generation";
constexpr std::string_view kImages = "images";

std::string youth(std::chrono::milliseconds age, std::chrono::milliseconds least) {
  if (age >= least) return "";
  return fmt::format("it is kept for {} s more",
                     std::chrono::ceil<std::chrono::seconds>(least - age).count());
}

std::string joined(const std::vector<std::string>& reasons) {
  std::string text;
  for (const std::string& reason : reasons) appendItem(text, reason, "; ");
  return text;
}

class Collector {
 public:
  Collector(Context& context, Claim* claim, const Model& model)
      : context_(context), claim_(claim), model_(model), relation_(model.publication.sourceTable) {}

  void run() {
    const std::optional<Head> head = context_.ask(&RefreshStore::head, relation_);
    if (!head) return;
    for (Attempt& attempt : context_.ask(&RefreshStore::attemptsWithImages, relation_))
      collectImages(attempt);
    generations_ =
        context_.servers()
            .at(model_.publication.target)
            .generations(head->target, claim_ != nullptr ? claim_->cancellation() : context_.user());
    const std::vector<RetainedGeneration> retained =
        context_.retried([&] { return generations_->retained(); });
    if (claim_ != nullptr) finishDeletions(retained);
    for (const RetainedGeneration& generation : retained) collectGeneration(generation, *head);
  }

 private:
  void collectImages(Attempt& attempt) {
    const std::chrono::milliseconds age(
        static_cast<int64_t>((attempt.readAt.nanos - attempt.updatedAt.nanos) / 1'000'000));
    const std::string reason =
        attempt.open ? "its attempt is unfinished" : youth(age, model_.retention.images);
    if (reason.empty() && claim_ != nullptr) {
      attempt.hasImages = false;
      claim_->advance(attempt, {.deletion = Deletion{relation_, std::string(kImages), attempt.key, true},
                                .dropsImages = true});
    }
    add(kImages, attempt.key, reason);
  }

  /// Heads move only with an attempt's completion or a baseline. So while the target is the head, untouched,
  /// every retained generation has a complete successor.
  const std::string& doubtAbout(const Head& head) {
    if (doubt_) return *doubt_;
    const std::optional<Attempt> open = context_.ask(&RefreshStore::openAttempt, relation_);
    if (open && open->mayHavePublished())
      return doubt_.emplace(fmt::format("the refresh of {} is {}", open->day, nameOf(open->state)));
    const std::optional<std::string> change =
        context_.retried([&] { return generations_->divergence(head.generation); });
    return doubt_.emplace(change ? "the target has diverged: someone " + *change : "");
  }

  void collectGeneration(const RetainedGeneration& generation, const Head& head) {
    std::string reason = youth(generation.age, model_.retention.generations);
    if (reason.empty()) reason = doubtAbout(head);
    if (reason.empty()) {
      reason = claim_ != nullptr
                   ? drop(generation.uuid)
                   : joined(context_.retried([&] { return generations_->obstaclesToDrop(generation.uuid); }));
    }
    add(kGeneration, generation.uuid, reason);
  }

  /// Gives what kept it. The intent comes first, so that no drop goes without a receipt.
  std::string drop(const std::string& uuid) {
    Deletion deletion{relation_, std::string(kGeneration), uuid};
    claim_->commit({.deletion = deletion});
    std::string obstacles = joined(context_.retried([&] { return generations_->drop(uuid); }));
    deletion.done = obstacles.empty();
    if (deletion.done) claim_->commit({.deletion = deletion});
    return obstacles;
  }

  void finishDeletions(const std::vector<RetainedGeneration>& retained) {
    for (const Deletion& deletion : context_.ask(&RefreshStore::unfinishedDeletions, relation_)) {
      if (std::ranges::count(retained, deletion.id, &RetainedGeneration::uuid) == 0)
        add(kGeneration, deletion.id, drop(deletion.id));
    }
  }

  void add(std::string_view kind, const std::string& id, const std::string& reason) {
    using Action = Collected::Action;
    const Action action = !reason.empty()     ? Action::Kept
                          : claim_ != nullptr ? Action::Dropped
                                              : Action::WouldDrop;
    context_.report().collected.push_back({model_.id, std::string(kind), id, action, reason});
  }

  Context& context_;
  Claim* const claim_;
  const Model& model_;
  const TableName& relation_;
  std::unique_ptr<Generations> generations_;
  std::optional<std::string> doubt_;
};

}  // namespace

void collect(Context& context, Claim* claim, const Model& model) {
  Collector(context, claim, model).run();
}

void collectGarbage(Context& context, const Model& model, bool dryRun) {
  context.attempt(model.id, [&] {
    if (!context.ask(&RefreshStore::exists)) return;
    if (dryRun) return collect(context, nullptr, model);
    withClaim(context, model.publication.sourceTable, model.publication,
              [&](Claim& claim) { collect(context, &claim, model); });
  });
}

}  // namespace waybill::refresh
