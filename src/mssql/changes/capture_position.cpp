#include "mssql/changes/capture_position.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/unicode.h"
#include "mssql/changes/table_reader.h"

namespace waybill::mssql::changes {
namespace {

const CaptureInstance* findOwn(const CapturePosition& at, const CaptureState& state) {
  // Another tool's offset belongs to the oldest.
  if (at.instance.empty()) return &state.instances.front();
  const auto own = std::ranges::find(state.instances, at.instance, &CaptureInstance::identity);
  return own == state.instances.end() ? nullptr : &*own;
}

bool isOtherLog(const CapturePosition& at, const CaptureState& state, const CaptureInstance& instance) {
  if (at.instance.empty()) return at.lsn > state.last && at.lsn >= instance.start;
  // Cleanup may have removed the commit itself.
  const bool keepsCommit = instance.start != 0 && at.lsn >= instance.start;
  if (!at.commitTime.empty() && keepsCommit) return at.commitTime != state.commitTime;
  return knownToDiffer(at.fork, state.fork);
}

}  // namespace

CapturePosition CapturePosition::from(const Position& position) {
  CapturePosition at{lsnOfToken(position.token)};
  if (position.context.empty()) return at;
  const nlohmann::json fields = readContext(position);
  at.instance = fields.at("instance");
  at.commitTime = fields.at("commit_time");
  at.fork = fields.at("fork");
  at.lastAlteration = lsnOfToken(fields.at("last_alteration").get<std::string>());
  for (const auto& [name, column] : fields.at("columns").items())
    at.columns[name] = {column.at(0), column.at(1), column.at(2)};
  return at;
}

Position CapturePosition::stored() const {
  nlohmann::json types = nlohmann::json::object();
  for (const auto& [name, column] : columns)
    types[name] = {column.declaration, column.codePage, column.nullable};
  return {tokenOf(lsn), writeContext({{"instance", instance},
                                      {"commit_time", commitTime},
                                      {"fork", fork},
                                      {"last_alteration", tokenOf(lastAlteration)},
                                      {"columns", types}})};
}

const CaptureInstance* findWanted(const CaptureState& state, const std::string& name) {
  if (!name.empty()) return findNamed(state.instances, name, &CaptureInstance::name);
  const auto started = std::find_if(state.instances.rbegin(), state.instances.rend(),
                                    [](const CaptureInstance& one) { return one.start != 0; });
  if (started != state.instances.rend()) return &*started;
  return state.instances.empty() ? nullptr : &state.instances.back();
}

const CaptureInstance& instanceAfter(const CapturePosition& at, const CaptureState& state,
                                     const CaptureInstance& wanted, const TableName& table) {
  const CaptureInstance* instance = wanted.hasAllAfter(at.lsn) ? &wanted : findOwn(at, state);
  if (isOtherLog(at, state, instance == nullptr ? wanted : *instance)) {
    demandSnapshot(
        fmt::format("the log of the source has no commit {} as the stream of {} saw it, so the database was "
                    "restored or replaced, and the target may hold changes that the source has lost",
                    tokenOf(at.lsn), table.describe()));
  }
  if (instance == nullptr) {
    demandSnapshot(
        fmt::format("capture of {} was disabled and enabled again: the stream stands at {}, and instance {} "
                    "starts at {}, so changes between them may be lost",
                    table.describe(), tokenOf(at.lsn), wanted.name, tokenOf(wanted.start)));
  }
  if (!instance->hasAllAfter(at.lsn)) {
    demandSnapshot(fmt::format(
        "the stream of {} is behind retention: it stands at {}, and instance {} has changes only from {} on",
        table.describe(), tokenOf(at.lsn), instance->name, tokenOf(instance->start)));
  }
  return *instance;
}

}  // namespace waybill::mssql::changes
