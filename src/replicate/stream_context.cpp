#include "replicate/stream_context.h"

namespace waybill::replicate {

std::unique_ptr<ChangeSource> StreamContext::openSource(const TableName& table,
                                                        std::function<bool(const TableName&)> follows) const {
  const LoadJob load = job.loadOf(table).value();
  const auto warn = [this](const TableName& about, const std::string& message) {
    monitor.tell(about, Monitor::Event::Warning, message);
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
