#include "mssql/changes/change_sources.h"
#include "mssql/sink.h"
#include "mssql/source.h"
#include "mssql/source_catalog.h"
#include "wiring/databases.h"

namespace waybill::mssql {
namespace {

class Database : public Server {
 public:
  explicit Database(Endpoint endpoint) : pool_(std::move(endpoint)) {}

  ServerIdentity ping(const Cancellation& cancellation) override {
    Link link(pool_.endpoint(), pool_.endpoint().timeout, cancellation);
    return {readDatabase(link).serverVersion, link.connection().server().encrypted};
  }

  std::vector<TableName> listTables(const std::string& schema, const Cancellation& cancellation) override {
    std::vector<TableName> tables;
    pool_.withLink(cancellation, [&](Link& link) {
      tables = mssql::listTables(link, schema.empty() ? pool_.database(link).defaultSchema : schema);
    });
    return tables;
  }

  std::vector<ForeignKey> listForeignKeys(const std::string& schema,
                                          const Cancellation& cancellation) override {
    std::vector<ForeignKey> keys;
    pool_.withLink(cancellation, [&](Link& link) { keys = mssql::listForeignKeys(link, schema); });
    return keys;
  }

  std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) override {
    return makeSource(pool_, std::move(options), cancellation);
  }

  std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) override {
    return makeSink(pool_, std::move(options), cancellation);
  }

  std::unique_ptr<ChangeSource> changeSource(const ChangeSourceOptions& options,
                                             const Cancellation& cancellation) override {
    if (options.backend == Backend::Binlog) return nullptr;
    return (options.backend == Backend::Cdc ? changes::makeCaptureSource : changes::makeTrackingSource)(
        pool_, options, cancellation);
  }

  std::unique_ptr<OffsetStore> offsetStore(const OffsetOptions& options,
                                           const Cancellation& cancellation) override {
    return changes::makeOffsetStore(pool_, options, cancellation);
  }

 private:
  LinkPool pool_;
};

}  // namespace

std::unique_ptr<Server> makeServer(const Endpoint& endpoint) {
  return std::make_unique<Database>(endpoint);
}

}  // namespace waybill::mssql
