#include <fmt/core.h>

#include "mssql/changes/change_sources.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

constexpr std::string_view kOurRow =
    "pipeline_name = @p1 AND source_schema = @p2 AND source_table = @p3 AND backend = @p4";

class OffsetTable : public OffsetStore {
 public:
  OffsetTable(LinkPool& pool, OffsetOptions options, const Cancellation& cancellation)
      : pool_(pool), options_(std::move(options)), cancellation_(cancellation) {}

  std::optional<std::string> load() override {
    std::optional<std::string> token;
    pool_.withLink(cancellation_, [&](Link& link) {
      if (!exists(link)) return;
      for (const TextRow& row : link.query(
               fmt::format("SELECT token FROM {} WHERE {}", quoteTable(options_.store), kOurRow), key()))
        token = row.text("token");
    });
    return token;
  }

  bool save(const std::optional<std::string>& expected, const std::string& token) override {
    bool saved = false;
    pool_.withLink(cancellation_, [&](Link& link) {
      if (!exists(link)) create(link);
      Parameters parameters = key();
      parameters.push_back(text(token));
      parameters.push_back(text(expected.value_or(token)));
      saved = update(link, parameters) || (!expected && insert(link, parameters));
    });
    return saved;
  }

 private:
  Parameters key() const {
    return {text(options_.pipeline), text(options_.table.schema), text(options_.table.name),
            text(options_.backend == Backend::Cdc ? "mssql_cdc" : "mssql_change_tracking")};
  }

  bool exists(Link& link) {
    if (options_.store.schema.empty()) options_.store.schema = pool_.database(link).defaultSchema;
    if (options_.table.schema.empty()) options_.table.schema = pool_.database(link).defaultSchema;
    return pool_.holds("there is " + quoteTable(options_.store),
                       [&] { return objectExists(link, options_.store); });
  }

  void create(Link& link) {
    ensureSchema(link, options_.store.schema);
    const std::string lock = tableLockName("offsets", options_.store);
    link.lock(lock, LockOwner::Session, link.lockTimeout(), "another run that is creating the offset table");
    if (!exists(link)) {
      link.execute(fmt::format(
          "CREATE TABLE {} (pipeline_name nvarchar(512) NOT NULL, source_schema nvarchar(256) NOT NULL, "
          "source_table nvarchar(256) NOT NULL, backend nvarchar(64) NOT NULL, token nvarchar(256) NOT NULL, "
          "snapshot_complete bit NOT NULL, __dpone__loaded_at datetime2 NOT NULL DEFAULT SYSUTCDATETIME(), "
          "__dpone__updated_at datetime2 NOT NULL DEFAULT SYSUTCDATETIME(), CONSTRAINT {} PRIMARY KEY "
          "(pipeline_name, source_schema, source_table, backend))",
          quoteTable(options_.store), quoteName(fmt::format("pk_{}_pipeline_source", options_.store.name))));
    }
    link.unlock(lock);
  }

  bool update(Link& link, const Parameters& parameters) const {
    return link.execute(fmt::format("UPDATE {} SET token = @p5, snapshot_complete = 1, __dpone__updated_at = "
                                    "SYSUTCDATETIME() WHERE {} AND token IN (@p5, @p6)",
                                    quoteTable(options_.store), kOurRow),
                        parameters) != 0;
  }

  bool insert(Link& link, const Parameters& parameters) const {
    return link.execute(fmt::format("INSERT INTO {0} (pipeline_name, source_schema, source_table, backend, "
                                    "token, snapshot_complete, __dpone__loaded_at, __dpone__updated_at) "
                                    "SELECT @p1, @p2, @p3, @p4, @p5, 1, SYSUTCDATETIME(), SYSUTCDATETIME() "
                                    "WHERE NOT EXISTS (SELECT 1 FROM {0} WITH (UPDLOCK, HOLDLOCK) WHERE {1})",
                                    quoteTable(options_.store), kOurRow),
                        parameters) != 0;
  }

  LinkPool& pool_;
  OffsetOptions options_;
  const Cancellation& cancellation_;
};

}  // namespace

std::unique_ptr<OffsetStore> makeOffsetStore(LinkPool& pool, const OffsetOptions& options,
                                             const Cancellation& cancellation) {
  return std::make_unique<OffsetTable>(pool, options, cancellation);
}

}  // namespace waybill::mssql::changes
