#include "clickhouse/catalog.h"
#include "clickhouse/changes/change_sinks.h"
#include "clickhouse/generations.h"
#include "clickhouse/sink.h"
#include "clickhouse/source.h"
#include "wiring/databases.h"

namespace waybill::clickhouse {
namespace {

class Database : public Server {
 public:
  explicit Database(Endpoint endpoint) : pool_(std::move(endpoint)) {}

  ServerIdentity ping(const Cancellation& cancellation) override {
    return {clickhouse::ping(pool_.endpoint(), cancellation), pool_.endpoint().tls != Tls::Off};
  }
  std::vector<TableName> listTables(const std::string& schema, const Cancellation& cancellation) override {
    const Profile& profile = pool_.profile(cancellation);
    Problems problems;
    const ReadingSettings reading = settingsForReading(profile, pool_.endpoint(), false, false, problems);
    problems.throwIfAny();
    const ClientPool::Loan client = pool_.borrow();
    client->addSettings(reading.changes);
    return clickhouse::listTables(*client, schema.empty() ? profile.database : schema, cancellation);
  }
  std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) override {
    return makeSource(pool_, std::move(options), cancellation);
  }
  std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) override {
    return makeSink(pool_, known_, std::move(options), cancellation);
  }
  std::unique_ptr<Generations> generations(const TableName& table,
                                           const Cancellation& cancellation) override {
    return makeGenerations(pool_, table, cancellation);
  }
  std::unique_ptr<ChangeSink> changeSink(const ChangeSinkOptions& options,
                                         const Cancellation& cancellation) override {
    return (options.mode == StreamMode::Log ? makeLogSink : makeMirrorSink)(pool_, options, cancellation);
  }
  std::vector<std::string> listCheckpoints(const std::string& schema,
                                           const Cancellation& cancellation) override {
    return clickhouse::listCheckpoints(pool_, schema, cancellation);
  }

 private:
  ClientPool pool_;
  const std::shared_ptr<KnownServer> known_ = std::make_shared<KnownServer>();
};

}  // namespace

std::unique_ptr<Server> makeServer(const Endpoint& endpoint) {
  return std::make_unique<Database>(endpoint);
}

}  // namespace waybill::clickhouse
