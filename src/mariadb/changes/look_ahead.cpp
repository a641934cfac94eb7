#include "mariadb/changes/look_ahead.h"

namespace waybill::mariadb {
namespace {

using binlog::TransactionReader;

constexpr size_t kMaxHeldBytes = 1 << 20;
/// Of heartbeats from a dump that has not reached the log's end.
constexpr int kMostIdleSteps = 50;

class LookAhead : public LogAhead {
 public:
  LookAhead(const ServerLog& log, const std::optional<TransactionReader>& reader)
      : log_(log), reader_(reader) {}

  binlog::Place here() const override { return reader_.value().point().place; }

  void scan(const Visit& visit) override {
    if (scanned_.place < here()) scanned_ = reader_.value().point();
    const binlog::Place end = log_.end().place;
    if (scanned_.place >= end) return;
    TransactionReader scout = log_.readFrom(scanned_);
    for (int idle = 0; scout.point().place < end;) {
      const TransactionReader::Step step = scout.next(kMaxHeldBytes);
      if (step == TransactionReader::Step::Idle && ++idle > kMostIdleSteps)
        throw Error(ErrorKind::Transient, "the server stopped sending its binary log before its end");
      if (step != TransactionReader::Step::Transaction || !scout.transaction().hasStatements) continue;
      scout.transaction().forEach(log_.dumps(), [&](const binlog::Event& event, bool) {
        if (binlog::isQuery(event.type())) visit(binlog::Query(event), scout.point().place);
      });
    }
    scanned_ = scout.point();
  }

 private:
  const ServerLog& log_;
  const std::optional<TransactionReader>& reader_;
  binlog::LogPoint scanned_;
};

}  // namespace

std::unique_ptr<LogAhead> lookAheadOf(const ServerLog& log, const std::optional<TransactionReader>& reader) {
  return std::make_unique<LookAhead>(log, reader);
}

}  // namespace waybill::mariadb
