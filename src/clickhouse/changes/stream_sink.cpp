#include "clickhouse/changes/stream_sink.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/attempts.h"
#include "clickhouse/journal.h"
#include "clickhouse/publication_checks.h"

namespace waybill::clickhouse {
namespace {

constexpr uint64_t kAttachesPerWakeUp = 4;

std::optional<std::string> textOf(const BoundCheckpoint& checkpoint) {
  return checkpoint.tableUuid.empty() ? std::nullopt : std::optional(checkpoint.text);
}

}  // namespace

bool isDurable(const SeenTable& table) {
  return std::ranges::all_of(splitList(kDurableSettings), [&](std::string_view setting) {
    return table.engineClause.find(setting) != std::string::npos;
  });
}

Query attachStatement(const TableName& into, const TableName& from) {
  return {fmt::format("ALTER TABLE {} ATTACH PARTITION ALL FROM {}", quoteTable(into), quoteTable(from))};
}

StreamSink::StreamSink(ClientPool& pool, ChangeSinkOptions options, const Cancellation& cancellation)
    : options_(std::move(options)),
      tables_(options_.table, options_.stream),
      claim_(tables_, options_.lockTimeout),
      pool_(pool),
      cancellation_(cancellation) {}

bool StreamSink::admit(Link& link, Problems& problems) {
  if (isAdmitted_) return true;
  Problems found;
  settingsForWriting(link.profile(), pool_.endpoint(), found);
  if (options_.table.schema == kOwnDatabase || options_.table.name.starts_with(kHiddenPrefix))
    found.add(fmt::format("the name {} is kept for waybill's own tables", options_.table.describe()));
  if (found.empty()) {
    checkAccess(link, {options_.table},
                fmt::format("SELECT, INSERT, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, TRUNCATE, "
                            "OPTIMIZE, ALTER DELETE, ALTER SETTINGS, SYSTEM TTL MERGES ON {}.*",
                            quoteName(options_.table.schema)),
                found);
  }
  for (const std::string& message : found.messages()) problems.add(message);
  return isAdmitted_ = found.empty();
}

void StreamSink::checkViews(const SeenTable& target, Problems& problems) const {
  if (target.views.empty()) return;
  problems.add(fmt::format(
      "target {} feeds the materialized view {}, which would miss rows, since not all of them arrive by an "
      "INSERT into it; make the view refreshable (REFRESH EVERY), or drop it",
      target.name.describe(), target.views));
}

BoundCheckpoint StreamSink::resolve(Link& link, const CheckpointEntry& entry, const SeenTable* rows) {
  if (rows == nullptr) return {};
  if (rows->uuid == entry.next.tableUuid && (entry.proof.empty() || hasLanded(link, rows->name, entry.proof)))
    return entry.next;
  return rows->uuid == entry.previous.tableUuid ? entry.previous : BoundCheckpoint{};
}

std::optional<std::string> StreamSink::checkpoint() {
  Link link = connect();
  Problems problems;
  admit(link, problems);
  problems.throwIfAny();
  // The entry that is read after a generation has been seen knows that generation, or a later one.
  for (std::string seenBefore;;) {
    const Sighting sighting = tables_.look(link);
    const SeenTable* rows = rowsIn(sighting);
    if (rows == nullptr || std::exchange(seenBefore, rows->uuid) == rows->uuid) return std::nullopt;
    const std::optional<CheckpointEntry> entry = CheckpointTable(link, options_).read();
    if (auto text = textOf(resolve(link, entry.value_or(CheckpointEntry{}), rows))) return text;
  }
}

std::optional<std::string> StreamSink::claim() {
  Link link = connect();
  Problems problems;
  admit(link, problems);
  problems.throwIfAny();
  const Sighting sighting = claim_.take(link);
  return claim_.explaining(link, [&] {
    CheckpointTable checkpoints(link, options_);
    const std::optional<CheckpointEntry> stored = checkpoints.read();
    if (!stored) checkpoints.create();
    const CheckpointEntry entry = stored.value_or(CheckpointEntry{});
    const SeenTable* rows = rowsIn(sighting);
    sequence_ = entry.sequence;
    lastVersion_ = entry.lastVersion;
    current_ = resolve(link, entry, rows);

    const SeenTable* stage =
        entry.stage.empty() ? nullptr : sighting.find(tables_.as(Role::Retired, entry.stage).name);
    if (stage != nullptr && rows != nullptr && rows->uuid == entry.next.tableUuid &&
        hasLanded(link, rows->name, entry.proof)) {
      complete(link, rows->name, stage->name, entry.proof);
    }
    if (!entry.proof.empty()) confirm(link);

    const std::vector<TableName> retired = tables_.namesOf(Role::Retired, sighting);
    if (!retired.empty()) dropAbandonedLoads(link);
    dropTables(link, retired);
    afterClaim(link, sighting);
    return textOf(current_);
  });
}

/// A load cleans up after earlier ones of its own target only, and no later load has a stage's name.
void StreamSink::dropAbandonedLoads(Link& link) {
  const std::vector<TextRow> loads = link.query(
      {"SELECT target_table, run_key FROM waybill.runs WHERE target_schema = {schema:String} AND "
       "startsWith(target_table, {prefix:String}) GROUP BY target_table, run_key HAVING max(is_closed) = 0",
       {{"schema", options_.table.schema}, {"prefix", tables_.prefix()}}});
  claim_.look(link);
  for (const TextRow& load : loads) {
    const SinkOptions target{{options_.table.schema, load.text("target_table")}, options_.lockTimeout, true};
    const std::unique_ptr<Journal> journal = makeJournal(pool_, target, cancellation_);
    const std::optional<RunRecord> seen = journal->find(load.text("run_key"));
    std::optional<RunRecord> run = seen ? journal->takeOver(*seen, "a later stream", seen->lease) : seen;
    if (!run) continue;
    journal->dropStages(run->key);
    const RunState from = run->state;
    run->state = RunState::Failed;
    run->error = "its stream began another snapshot";
    run->closed = true;
    journal->update(*run, from, std::nullopt);
  }
}

void StreamSink::bind(const Sighting& sighting) {
  const SeenTable* rows = rowsIn(sighting);
  if (rows == nullptr || (!current_.tableUuid.empty() && rows->uuid != current_.tableUuid)) {
    throw Error(ErrorKind::Failed,
                fmt::format("target {} was dropped or replaced; run again", options_.table.describe()));
  }
  Problems problems;
  checkViews(sighting.target.value(), problems);
  problems.throwIfAny();
  rows_ = *rows;
  targetUuid_ = sighting.target.value().uuid;
}

TableName StreamSink::createStage(Link& link) {
  TableName name = tables_.newName(Role::Stage);
  link.execute({fmt::format("CREATE TABLE {} AS {}", quoteTable(name), quoteTable(rows_.value().name))});
  if (!isDurable(rows_.value()))
    link.execute({fmt::format("ALTER TABLE {} MODIFY SETTING {}", quoteTable(name), kDurableSettings)});
  return name;
}

const TableName& StreamSink::stage(Link& link) {
  if (!stage_) stage_ = createStage(link);
  return *stage_;
}

void StreamSink::dropStage(Link& link) {
  if (stage_) dropTables(link, {*stage_});
  stage_.reset();
}

void StreamSink::announce(Link& link, const BoundCheckpoint& next, const std::string& proof,
                          const std::string& stage) {
  const bool isCertain = proof.empty() && next.tableUuid == current_.tableUuid;
  const CheckpointEntry entry{++sequence_, lastVersion_, next, isCertain ? BoundCheckpoint{} : current_,
                              proof,       stage};
  if (CheckpointTable(link, options_).write(claim_, entry, targetUuid_)) return;
  bind(claim_.look(link));
  throw Error(ErrorKind::Failed, fmt::format("target {} was replaced; run again", options_.table.describe()));
}

void StreamSink::attach(Link& link, const TableName& stage, const std::string& proof,
                        const std::string& checkpoint) {
  const BoundCheckpoint next{rows_.value().uuid, checkpoint};
  announce(link, next, proof, proof.empty() ? "" : stage.name);
  if (!proof.empty()) claim_.execute(link, attachStatement(rows_.value().name, stage));
  current_ = next;
  // From here on the stage may hold part of another batch.
  if (proof.empty()) return;
  confirm(link);
  // Unlike an INSERT, an ATTACH leaves an idle table's merges asleep, for up to ten minutes. This wakes them,
  // and does not undo a SYSTEM STOP MERGES.
  if (++attached_ % kAttachesPerWakeUp == 0)
    link.execute({"SYSTEM START TTL MERGES " + quoteTable(rows_.value().name)});
}

uint64_t StreamSink::countRows() {
  return connect().queryRow({"SELECT count() AS found FROM " + quoteTable(options_.table)}).number("found");
}

void StreamSink::spill() {
  if (buffer_.bytes() == 0) return;
  asClaimant([&](Link& link) { buffer_.insertInto(link, inlet(link)); });
  hasSpilled_ = true;
}

void StreamSink::commit(const std::string& checkpoint) {
  if (hasSpilled_ || !takesInserts()) spill();
  asClaimant([&](Link& link) {
    if (std::exchange(hasSpilled_, false)) {
      attach(link, stage(link), sealStage(link), checkpoint);
      link.execute({"TRUNCATE TABLE " + quoteTable(stage(link))});
    } else {
      const BoundCheckpoint next{rows_.value().uuid, checkpoint};
      const bool hasRows = buffer_.bytes() != 0;
      announce(link, next, hasRows ? proofOfBuffer() : "");
      if (hasRows) buffer_.insertInto(link, rows_.value().name, claim_);
      current_ = next;
      // A log's owner may delete the rows that are the proof.
      if (hasRows && options_.mode == StreamMode::Log) confirm(link);
    }
    afterCommit(link);
  });
}

}  // namespace waybill::clickhouse
