#include "replicate/stream_context.h"

namespace waybill::replicate {

std::unique_ptr<ChangeSource> StreamContext::openSource(std::function<bool(const TableName&)> follows) const {
  const LoadJob load = job.tables.empty() ? LoadJob{} : job.loadOf(job.tables[0]).value_or(LoadJob{});
  const auto warn = [this](const TableName& table, const std::string& message) {
    monitor.tell(table, Monitor::Event::Warning, message);
  };
  auto changes = source.changeSource({job.backend, job.captureInstance, load.lockSource, load.quietSource,
                                      job.mode == StreamMode::Log, std::move(follows), load.design.key, warn},
                                     cancellation);
  if (!changes)
    throw Error(ErrorKind::Usage,
                "waybill reads changes from SQL Server and MariaDB, and not from " + job.source.describe());
  return changes;
}

}  // namespace waybill::replicate
