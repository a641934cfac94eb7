#include <fmt/core.h>

#include <algorithm>

#include "clickhouse/attempts.h"
#include "clickhouse/changes/change_sinks.h"
#include "clickhouse/changes/stream_sink.h"
#include "clickhouse/lasting_table.h"
#include "clickhouse/layout_planner.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kKeyHash = "dpone_cdc_unique_key_hash";
constexpr std::string_view kEventHash = "dpone_cdc_event_hash";
constexpr std::string_view kIngestedAt = "dpone_cdc_ingested_at";
constexpr std::string_view kOfStream = "dpone_cdc_stream_id = {stream:String}";

/// Tells a row from all others, even from those of a second snapshot at the same position. It starts with
/// what the log is sorted by. A proof is a list of these, with spaces between them.
constexpr std::string_view kIdentity =
    "concat(dpone_cdc_unique_key_hash, ':', dpone_cdc_event_hash, ':', "
    "toString(toUnixTimestamp64Milli(dpone_cdc_ingested_at)))";

std::string typeOf(std::string_view column) {
  if (column == "dpone_cdc_operation") return "LowCardinality(String)";
  if (column == "dpone_cdc_deleted") return "UInt8";
  return column == kIngestedAt ? "DateTime64(3, 'UTC')" : "String";
}

class LogSink : public StreamSink {
 public:
  LogSink(ClientPool& pool, ChangeSinkOptions options, const Cancellation& cancellation)
      : StreamSink(pool, std::move(options), cancellation) {}

  TargetPlan plan(std::span<const ColumnRequest> requests, const TableDesign& /*design*/,
                  Problems& problems) override {
    Link link = connect();
    if (!admit(link, problems)) return {};
    std::vector<ColumnRequest> typed(requests.begin(), requests.end());
    for (ColumnRequest& request : typed) request.nativeType = typeOf(request.name);
    layout_ = {.table = options_.table};
    if (const std::optional<SeenTable> log = tables_.look(link).target) {
      match(link, *log, typed, problems);
    } else {
      designTable(link, layout_, typed,
                  {.key = {"dpone_cdc_stream_id", std::string(kKeyHash), "dpone_cdc_position",
                           std::string(kEventHash)}},
                  problems);
    }
    return layout_.plan;
  }

  TableName beginGeneration() override {
    return asClaimant([&](Link& link) {
      createAndBind(link);
      return snapshot_ = createStage(link);
    });
  }

  void switchGeneration(const std::string& checkpoint) override {
    asClaimant([&](Link& link) {
      attach(link, snapshot_, proofOf(link, snapshot_), checkpoint);
      dropTables(link, {snapshot_});
    });
  }

  void drop() override {}

  Opened open(std::span<const ColumnRequest> requests, const TableDesign& design) override {
    Problems problems;
    if (layout_.staged.size() != requests.size()) plan(requests, design, problems);
    problems.throwIfAny();
    asClaimant([&](Link& link) { createAndBind(link); });
    buffer_ = RowBuffer(layout_.staged);
    Opened opened;
    for (const auto& column : layout_.plan.columns) opened.columns.push_back(column.value());
    return opened;
  }

  void add(const Changes& changes) override {
    if (buffer_.bytes() == 0 && changes.rows.rows != 0) {
      const auto column = [&](std::string_view name) {
        return changes.rows.columns.at(std::ranges::find(layout_.staged, name, &Layout::Staged::name) -
                                       layout_.staged.begin());
      };
      firstRow_ = fmt::format("{}:{}:{}", column(kKeyHash).at<std::string_view>(0),
                              column(kEventHash).at<std::string_view>(0), column(kIngestedAt).at<int64_t>(0));
    }
    buffer_.add(changes.rows);
  }

  /// Positions of one length sort as text, and a longer one is later. So only the last few are asked about.
  std::vector<TextRow> eventsBeyond(const std::function<bool(const std::string&)>& isLater) override {
    Link link = connect();
    if (!tables_.look(link).target) return {};
    const std::string from = fmt::format("FROM {} WHERE {}", quoteTable(options_.table), kOfStream);
    const std::string_view order = "(length(dpone_cdc_position), lower(dpone_cdc_position))";
    std::optional<std::string> earliest;
    for (size_t limit = 1024;; limit *= 16) {
      const std::vector<TextRow> last = link.query(ofStream(
          fmt::format("SELECT dpone_cdc_position {} GROUP BY dpone_cdc_position ORDER BY {} DESC LIMIT {}",
                      from, order, limit)));
      const auto end =
          std::ranges::find_if(last, [&](const TextRow& row) { return !isLater(row.first().value_or("")); });
      if (end != last.begin()) earliest = (end - 1)->first();
      if (end != last.end() || last.size() < limit) break;
    }
    if (!earliest) return {};
    return link.query(
        ofStream(fmt::format("SELECT dpone_cdc_position, dpone_cdc_operation, dpone_cdc_unique_key_json {0} "
                             "AND {1} >= (length({2}), lower({2}))",
                             from, order, quoteText(*earliest))));
  }

 private:
  Query ofStream(std::string sql) const { return {std::move(sql), {{"stream", options_.stream}}}; }

  void match(Link& link, const SeenTable& log, std::span<const ColumnRequest> requests, Problems& problems) {
    const std::vector<CatalogColumn> columns = readColumns(link, log.name);
    const auto isOfLog = [](const CatalogColumn& column) { return column.name == kEventHash; };
    if (log.engine != "MergeTree" || std::ranges::none_of(columns, isOfLog)) {
      return problems.add(
          fmt::format("target {} exists, and is not a change log, which is a plain MergeTree with the "
                      "dpone_cdc_ columns; choose another target",
                      log.name.describe()));
    }
    checkViews(log, problems);
    if (hasRowPolicy(link.client(), quoteTable(log.name), link.cancellation())) {
      problems.add(fmt::format("a row policy hides rows of target {} from user {}; write as another user",
                               log.name.describe(), link.pool().endpoint().user));
    }
    layout_.found.emplace();
    matchTable(link, layout_, requests, columns, problems);
    for (const Layout::Staged& column : layout_.staged) {
      const std::string wanted = typeOf(column.name);
      if (column.type.bareName == parseDataType(wanted).value().bareName && !column.type.type.nullable)
        continue;
      problems.add(fmt::format("column {} of target {} is {}, and a change log needs {}; alter the column",
                               column.name, log.name.describe(), column.declaredType, wanted));
    }
    if (!layout_.lineage.empty()) {
      problems.add(
          fmt::format("a change log does not fill column {} of target {}; drop it, or give it a DEFAULT",
                      layout_.lineage[0].first, log.name.describe()));
    }
  }

  void createAndBind(Link& link) {
    // Other streams may be creating it too.
    if (!layout_.found && !rows_) {
      link.execute(
          {fmt::format("CREATE TABLE IF NOT EXISTS {} {}", quoteTable(options_.table), layout_.definition)});
      checkDefinitionIsStored(link, options_.table);
    }
    bind(claim_.look(link));
  }

  /// One row of each part. Parts only merge, so these show whether all of them have been attached.
  static std::string proofOf(Link& link, const TableName& stage) {
    std::string proof;
    for (const TextRow& row : link.query(
             {fmt::format("SELECT {} FROM {} WHERE _part_offset = 0", kIdentity, quoteTable(stage))})) {
      appendItem(proof, row.first().value_or(""), " ");
    }
    return proof;
  }

  /// `sql` may use the array `proof`, which can be too long for a parameter.
  Query withProof(const std::string& proof, const std::string& sql) const {
    Query query = ofStream(fmt::format("WITH splitByChar(' ', {}) AS proof {}", quoteText(proof), sql));
    query.settings["max_query_size"] = std::to_string(2 * query.sql.size());
    return query;
  }

  size_t countProven(Link& link, const TableName& log, const std::string& proof) const {
    return link
        .queryRow(withProof(
            proof, fmt::format("SELECT uniqExact({0}) AS found FROM {1} WHERE {2} AND {3} IN (SELECT "
                               "splitByChar(':', arrayJoin(proof))[1]) AND has(proof, {0})",
                               kIdentity, quoteTable(log), kOfStream, kKeyHash)))
        .number("found");
  }

  const SeenTable* rowsIn(const Sighting& sighting) const override {
    return sighting.target ? &*sighting.target : nullptr;
  }

  bool hasLanded(Link& link, const TableName& rows, const std::string& proof) override {
    return countProven(link, rows, proof) != 0;
  }

  void complete(Link& link, const TableName& rows, const TableName& stage,
                const std::string& proof) override {
    if (countProven(link, rows, proof) > static_cast<size_t>(std::ranges::count(proof, ' '))) return;
    // The rows of the proof go last, so it is whole only when all are there. And they go by way of a table
    // like the stage, since the log itself may not be durable.
    for (const std::string_view isInProof : {"NOT has", "has"}) {
      const TableName missing = tables_.newName(Role::Scratch);
      link.execute({fmt::format("CREATE TABLE {} AS {}", quoteTable(missing), quoteTable(stage))});
      Query insert = withProof(
          proof, fmt::format("SELECT * FROM {0} WHERE {1}(proof, {2}) AND "
                             "sipHash128({2}) NOT IN (SELECT sipHash128({2}) FROM {3} WHERE {4} AND {5} >= "
                             "(SELECT min({5}) FROM {0})) AND {6}",
                             quoteTable(stage), isInProof, kIdentity, quoteTable(rows), kOfStream,
                             kIngestedAt, claim_.condition()));
      insert.sql = fmt::format("INSERT INTO {} {}", quoteTable(missing), insert.sql);
      claim_.execute(link, std::move(insert));
      claim_.execute(link, attachStatement(rows, missing));
      dropTables(link, {missing});
    }
  }

  bool takesInserts() const override {
    return rows_.value().partitionKey.empty() && isDurable(rows_.value());
  }
  std::string proofOfBuffer() const override { return firstRow_; }
  std::string sealStage(Link& link) override { return proofOf(link, stage(link)); }

  Layout layout_;
  TableName snapshot_;
  std::string firstRow_;
};

}  // namespace

std::unique_ptr<ChangeSink> makeLogSink(ClientPool& pool, ChangeSinkOptions options,
                                        const Cancellation& cancellation) {
  return std::make_unique<LogSink>(pool, std::move(options), cancellation);
}

}  // namespace waybill::clickhouse
