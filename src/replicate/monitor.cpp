#include "replicate/replicate.h"

namespace waybill::replicate {

std::vector<TableProgress> Monitor::tables() const {
  const std::lock_guard lock(mutex_);
  std::vector<TableProgress> tables;
  tables.reserve(tables_.size());
  for (const auto& [name, progress] : tables_) tables.push_back(progress);
  return tables;
}

void Monitor::update(const TableName& source, const std::function<void(TableProgress&)>& change) {
  const std::lock_guard lock(mutex_);
  change(tables_.try_emplace({source.schema, source.name}, TableProgress{source}).first->second);
}

bool Monitor::hasFailed(const TableName& source) const {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find({source.schema, source.name});
  return found != tables_.end() && found->second.failure;
}

void Monitor::tell(const TableName& source, Event event, const std::string& message) {
  TableProgress progress;
  update(source, [&](const TableProgress& current) { progress = current; });
  const std::lock_guard lock(listenerMutex_);
  listener_(event, progress, message);
}

}  // namespace waybill::replicate
