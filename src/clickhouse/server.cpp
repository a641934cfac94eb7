#include "clickhouse/server.h"

#include "clickhouse/source.h"

namespace waybill::clickhouse {
namespace {

class Database : public Server {
 public:
  explicit Database(Endpoint endpoint) : pool_(std::move(endpoint)) {}

  ServerIdentity ping(const Cancellation& cancellation) override {
    return {clickhouse::ping(pool_.endpoint(), cancellation), pool_.endpoint().tls != Tls::Off};
  }
  std::vector<TableName> listTables(const std::string&, const Cancellation&) override {
    throw Error(ErrorKind::Usage, "not built yet");
  }
  std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) override {
    return makeSource(pool_, std::move(options), cancellation);
  }
  std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) override {
    throw Error(ErrorKind::Usage, "not built yet");
  }

 private:
  ClientPool pool_;
};

}  // namespace

std::unique_ptr<Server> makeServer(const Endpoint& endpoint) {
  return std::make_unique<Database>(endpoint);
}

}  // namespace waybill::clickhouse
