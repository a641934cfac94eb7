#include "mariadb/apply/mirror_sink.h"
#include "mariadb/catalog.h"
#include "mariadb/changes/change_source.h"
#include "mariadb/replay/replayer.h"
#include "mariadb/sink.h"
#include "mariadb/source.h"
#include "wiring/databases.h"

namespace waybill::mariadb {
namespace {

class Database : public Server {
 public:
  explicit Database(Endpoint endpoint) : pool_(std::move(endpoint)) {}

  ServerIdentity ping(const Cancellation& cancellation) override {
    const Lease session(pool_, cancellation);
    session->queryRow("SELECT 1");
    return {session->facts().version, session->facts().encrypted};
  }
  std::vector<TableName> listTables(const std::string& schema, const Cancellation& cancellation) override {
    return mariadb::listTables(*Lease(pool_, cancellation), schema);
  }
  std::vector<ForeignKey> listForeignKeys(const std::string& schema,
                                          const Cancellation& cancellation) override {
    return mariadb::listForeignKeys(*Lease(pool_, cancellation), schema);
  }
  std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) override {
    return makeSource(pool_, std::move(options), cancellation);
  }
  std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) override {
    return makeSink(target_, std::move(options), cancellation);
  }
  std::unique_ptr<ChangeSource> changeSource(const ChangeSourceOptions& options,
                                             const Cancellation& cancellation) override {
    return makeChangeSource(pool_, options, cancellation);
  }
  std::unique_ptr<ChangeSink> changeSink(const ChangeSinkOptions& options,
                                         const Cancellation& cancellation) override {
    return options.mode == StreamMode::Mirror ? makeMirror(target_, options, cancellation) : nullptr;
  }
  std::vector<std::string> listCheckpoints(const std::string& schema,
                                           const Cancellation& cancellation) override {
    return listMirrorCheckpoints(target_, schema, cancellation);
  }
  std::unique_ptr<Replayer> replayer(const Cancellation& cancellation) override {
    return makeReplayer(pool_, cancellation);
  }

 private:
  Pool pool_;
  TargetServer target_{pool_};
};

}  // namespace

std::unique_ptr<Server> makeServer(const Endpoint& endpoint) {
  return std::make_unique<Database>(endpoint);
}

}  // namespace waybill::mariadb
