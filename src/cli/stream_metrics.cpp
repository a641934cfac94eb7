#include "cli/stream_metrics.h"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "cli/files.h"
#include "cli/stream_report.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::cli {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using replicate::StreamState;
using replicate::TableProgress;
using Label = prometheus::ClientMetric::Label;

void addSample(MetricFamily& family, const TableProgress& table, double value, std::vector<Label> more = {}) {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.label = {{"source", table.source.describe()}, {"target", table.target.describe()}};
  sample.label.insert(sample.label.end(), more.begin(), more.end());
  sample.counter.value = sample.gauge.value = value;
}

class Collector : public prometheus::Collectable {
 public:
  explicit Collector(const replicate::Monitor& monitor) : monitor_(monitor) {}

  std::vector<MetricFamily> Collect() const override {
    MetricFamily lag{"waybill_lag_seconds", "How far the target may be behind the source.",
                     MetricType::Gauge};
    MetricFamily state{"waybill_state", "1 for the state that the stream is in.", MetricType::Gauge};
    MetricFamily changes{"waybill_changes_total", "Changes committed in the target.", MetricType::Counter};
    MetricFamily rows{"waybill_snapshot_rows_total", "Rows loaded by snapshots.", MetricType::Counter};
    MetricFamily snapshots{"waybill_snapshots_total", "Snapshots published.", MetricType::Counter};
    MetricFamily batches{"waybill_batches_total", "Batches of changes committed.", MetricType::Counter};
    MetricFamily errors{"waybill_errors_total", "Errors, those that were retried too.", MetricType::Counter};
    for (const TableProgress& table : monitor_.tables()) {
      const auto count = [&](MetricFamily& family, uint64_t value, std::vector<Label> more = {}) {
        addSample(family, table, static_cast<double>(value), std::move(more));
      };
      if (const std::optional<double> seconds = lagSecondsOf(table)) addSample(lag, table, *seconds);
      for (int number = 0; number <= static_cast<int>(StreamState::Failed); ++number) {
        const auto one = static_cast<StreamState>(number);
        count(state, one == table.state ? 1 : 0, {{"state", std::string(nameOf(one))}});
      }
      count(changes, table.inserts, {{"operation", "insert"}});
      count(changes, table.updates, {{"operation", "update"}});
      count(changes, table.deletes, {{"operation", "delete"}});
      count(changes, table.statements, {{"operation", "statement"}});
      count(rows, table.snapshotRows);
      count(snapshots, table.snapshots);
      count(batches, table.batches);
      count(errors, table.errors);
    }
    return {lag, state, changes, rows, snapshots, batches, errors};
  }

 private:
  const replicate::Monitor& monitor_;
};

/// The server would take a bare port for every interface, and has more syntax besides.
bool isHostAndPort(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view host = address.substr(0, colon);
  const std::string_view port = address.substr(colon + 1);
  const uint64_t number = manifest::parseCount(port).value_or(0);
  const bool isHost = host.starts_with('[') && host.ends_with(']')
                          ? manifest::isWord(host.substr(1, host.size() - 2), ":.")
                          : manifest::isWord(host, ".-") && !manifest::parseCount(host) && host[0] != '-';
  return isHost && number >= 1 && number <= UINT16_MAX && std::to_string(number) == port;
}

}  // namespace

StreamMetrics::StreamMetrics(const replicate::Monitor& monitor, const std::string& address, std::string file)
    : file_(std::move(file)), collector_(std::make_shared<Collector>(monitor)) {
  try {
    writeFile();
  } catch (const Error& error) {
    throw Error(ErrorKind::Usage, fmt::format("{}; check --metrics-file", error.what()));
  }
  if (address.empty()) return;
  if (!isHostAndPort(address)) {
    throw Error(ErrorKind::Usage,
                fmt::format("--metrics-address must be HOST:PORT, such as 127.0.0.1:9464, not {}",
                            manifest::show(address)));
  }
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address);
  } catch (const std::runtime_error&) {
    throw Error(ErrorKind::Usage,
                fmt::format("metrics cannot be served at {}; --metrics-address needs an address of this "
                            "machine, and a free port",
                            address));
  }
  exposer_->RegisterCollectable(collector_);
}

StreamMetrics::~StreamMetrics() = default;

void StreamMetrics::writeFile() const {
  if (!file_.empty())
    replaceFile(file_, prometheus::TextSerializer().Serialize(collector_->Collect()), "the metrics");
}

}  // namespace waybill::cli
