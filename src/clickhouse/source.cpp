#include "clickhouse/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/catalog.h"
#include "clickhouse/profile.h"
#include "clickhouse/select_stream.h"
#include "clickhouse/text_query.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kUseQuery = "put the SELECT that you want in `source.query` of a manifest";
constexpr std::chrono::seconds kReplicaPatience{30};

std::string_view withoutPrefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

bool isPlainMergeTree(std::string_view engine) {
  return withoutPrefix(withoutPrefix(engine, "Replicated"), "Shared") == "MergeTree";
}

class Source : public TableSource {
 public:
  Source(ClientPool& pool, SourceOptions options, const Cancellation& cancellation)
      : pool_(pool), options_(std::move(options)), cancellation_(cancellation) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    const bool ownQuery = !options_.query.empty();
    const Profile& profile = pool_.profile(cancellation_);
    const auto settings = [&](bool forJson, Problems& found) {
      return settingsForReading(profile, pool_.endpoint(), ownQuery, forJson, found);
    };
    if (!settings(false, problems).catalogIsWhole) return std::nullopt;
    Problems ifNested;
    const ReadingSettings reading = settings(options_.wantsJson, ifNested);
    // Only now, so that it is the connection that the profile was read on.
    if (!client_) client_ = pool_.borrow();
    client_->addSettings(reading.changes);
    // A profile may ask for this. The server then keeps rows in a file, and on a full disk loses them
    // silently.
    client_->addSettings({{"wait_end_of_query", "0"}});

    if (ownQuery) {
      relation_.sql = asSubquery(options_.query);
    } else if (!admitTable(problems)) {
      return std::nullopt;
    }
    try {
      relation_.columns = describeColumns(*client_, relation_.sql, cancellation_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      problems.add(fmt::format("the source cannot be read: {}{}", error.what(),
                               std::string_view(error.what()).find("(line ") == std::string_view::npos
                                   ? ""
                                   : "; the query starts on line 2"));
      return std::nullopt;
    }
    // A user who may not set the form of JSON can still read a table that needs none.
    if (std::ranges::any_of(relation_.columns, &SourceColumn::nested)) {
      for (const std::string& message : ifNested.messages()) {
        if (std::ranges::count(problems.messages(), message) == 0) problems.add(message);
      }
    }
    return SourceTable{.name = ownQuery ? "source.query" : relation_.table->name.describe(),
                       .serverVersion = "ClickHouse " + profile.serverVersion,
                       .columns = relation_.columns,
                       .design = ownQuery ? TableDesign{} : designOf(*relation_.table, relation_.columns),
                       .estimatedRows = ownQuery ? 0 : relation_.table->estimatedRows};
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    if (isReplica()) awaitReplica(cancellation);
    return startSelect(*client_, relation_, request, cancellation);
  }

 private:
  bool isReplica() const { return relation_.table && relation_.table->engine.starts_with("Replicated"); }

  /// False if there is no such table.
  bool admitTable(Problems& problems) {
    relation_.table = findTable(*client_, options_.table, cancellation_);
    if (!relation_.table) {
      problems.add(fmt::format("{} has no table {}, or user {} may not see it",
                               client_->endpoint().describe(), options_.table.describe(),
                               client_->endpoint().user));
      return false;
    }
    const TableInfo& table = *relation_.table;
    const std::string name = table.name.describe();
    relation_.sql = quoteTable(table.name);
    const bool needsFinal = !table.mirror && !isPlainMergeTree(table.engine);
    relation_.final = options_.final && needsFinal;

    if (!table.mirror && !table.engine.ends_with("MergeTree")) {
      problems.add(
          fmt::format("source {} is a {}, so one SELECT cannot vouch for a whole, consistent read; {}", name,
                      table.engine.ends_with("View") ? table.engine : table.engine + " table", kUseQuery));
      return true;
    }
    if (needsFinal && !options_.final) {
      problems.add(
          fmt::format("source {} is a {}, whose rows depend on which merges have run; set `final: true` "
                      "under `source` (or pass --final) to read the merged rows, or {}",
                      name, table.engine, kUseQuery));
    }
    // Only the engines that give each table a UUID let us tell that it was not replaced during the read.
    if (table.uuid.find_first_not_of("0-") == std::string::npos) {
      problems.add(fmt::format("source {} is in a database with the {} engine, not Atomic or Replicated; {}",
                               name, table.databaseEngine, kUseQuery));
    }
    try {
      if (hasRowPolicy(*client_, relation_.sql, cancellation_)) {
        problems.add(
            fmt::format("a row policy hides rows of source {} from user {}; to load what this user sees, {}",
                        name, client_->endpoint().user, kUseQuery));
      }
      if (isReplica() && !replicaDelay(*client_, table.name, cancellation_)) problems.add(replicaIsCutOff());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      problems.add(fmt::format("source {} cannot be checked: {}", name, error.what()));
    }
    return true;
  }

  std::string replicaIsCutOff() const {
    return fmt::format(
        "this replica of source {} is read-only or far behind, so it may lack rows; read from another "
        "replica, or {}",
        relation_.table->name.describe(), kUseQuery);
  }

  /// Waits until the replica has every insert that it knew of when we came.
  void awaitReplica(const Cancellation& cancellation) {
    for (std::chrono::seconds waited{0}; waited <= kReplicaPatience; ++waited) {
      const std::optional<uint64_t> delay = replicaDelay(*client_, relation_.table->name, cancellation);
      if (!delay) break;
      if (*delay == 0 || *delay < static_cast<uint64_t>(waited.count())) return;
      cancellation.sleepFor(std::chrono::seconds(1));
    }
    throw Error(ErrorKind::Failed, replicaIsCutOff());
  }

  ClientPool& pool_;
  ClientPool::Loan client_;
  SourceOptions options_;
  const Cancellation& cancellation_;
  Relation relation_;
};

}  // namespace

std::unique_ptr<TableSource> makeSource(ClientPool& pool, SourceOptions options,
                                        const Cancellation& cancellation) {
  return std::make_unique<Source>(pool, std::move(options), cancellation);
}

std::string ping(const Endpoint& endpoint, const Cancellation& cancellation) {
  HttpClient client(endpoint);
  const TextRows rows = queryUncached(client, {"SELECT toString(version())"}, 1, cancellation);
  return rows.empty() ? "ClickHouse" : "ClickHouse " + rows[0][0];
}

}  // namespace waybill::clickhouse
