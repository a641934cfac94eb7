#include "mssql/server.h"

#include "mssql/sink.h"

namespace waybill::mssql {
namespace {

class Database : public Server {
 public:
  explicit Database(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  ServerIdentity ping(const Cancellation& cancellation) override {
    const PingResult result = mssql::ping(endpoint_, cancellation);
    return {result.serverVersion, result.encrypted};
  }
  std::vector<TableName> listTables(const std::string&, const Cancellation&) override {
    throw Error(ErrorKind::Usage, "not built yet");
  }
  std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) override {
    throw Error(ErrorKind::Usage, "not built yet");
  }
  std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) override {
    return makeSink(endpoint_, options.table, options.lockTimeout, cancellation);
  }

 private:
  const Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Server> makeServer(const Endpoint& endpoint) {
  return std::make_unique<Database>(endpoint);
}

}  // namespace waybill::mssql
