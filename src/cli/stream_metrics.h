#pragma once

#include <memory>
#include <string>

#include "replicate/replicate.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace waybill::cli {

/// A replication's progress, for Prometheus.
class StreamMetrics {
 public:
  /// Serves /metrics at `address`, which is HOST:PORT, and writes `file` for the first time. Either may be
  /// empty. Throws ErrorKind::Usage if it cannot. The monitor must outlive this object.
  StreamMetrics(const replicate::Monitor& monitor, const std::string& address, std::string file);
  ~StreamMetrics();
  StreamMetrics(const StreamMetrics&) = delete;
  StreamMetrics& operator=(const StreamMetrics&) = delete;

  void writeFile() const;

 private:
  const std::string file_;
  const std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace waybill::cli
