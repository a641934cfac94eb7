#include "manifest/manifest.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "core/unicode.h"
#include "support.h"

namespace waybill::manifest {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

const Variables kConnections{{"DPONE_CONN_CH_HOST", "localhost"},
                             {"AIRFLOW_CONN_DW", "mssql://sa:pw@localhost/dw"}};
const Invocation kInterval{.intervalStart = "2026-09-09T00:00:00+00:00",
                           .intervalEnd = "2026-09-10T00:00:00+00:00"};

/// Three lines. Extra keys of the source and the sink are in flow style.
std::string manifestWith(const std::string& source = "", const std::string& sink = "") {
  return fmt::format(
      "name: job\nsource: {{connection_id: ch, table: db.events, {}}}\nsink: {{connection_id: dw, {}}}\n",
      source, sink);
}

std::string withWindow(const std::string& keys) {
  return manifestWith("", "strategy: {mode: partition_replace, window: {column: at, " + keys + "}}");
}

std::string withChunks(const std::string& keys) {
  return manifestWith("options: {native_transfer: {execution: {native_chunks: {" + keys + "}}}}");
}

std::string withGates(const std::string& gates) {
  return manifestWith() + "quality: {gates: [" + gates + "]}\n";
}

std::string withQuery(const std::string& sql) {
  return "name: job\nsink: {connection_id: dw, table: t}\nsource:\n  connection_id: ch\n  query: " + sql +
         "\n";
}

std::string withSourceLine(const std::string& line) {
  return "name: job\nsink: {connection_id: dw}\nsource:\n  table: t\n  " + line + "\n";
}

class Manifest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  LoadJob read(const std::string& text, const Invocation& invocation = kInterval,
               Purpose purpose = Purpose::Run, Variables variables = {}) {
    std::ofstream(path_, std::ios::binary) << text;
    variables.insert(kConnections.begin(), kConnections.end());
    return readManifest(path_, invocation, purpose, environmentOf(variables)).firstJob();
  }

  std::string refusal(const std::string& text, const Invocation& invocation = kInterval) {
    return refusalOf([&] { read(text, invocation); });
  }

  /// Each manifest has exactly one problem.
  void expectRefusals(const Variables& messageByManifest) {
    for (const auto& [text, expected] : messageByManifest) {
      const std::string message = refusal(text);
      EXPECT_THAT(message, HasSubstr(expected)) << text.substr(0, 400);
      EXPECT_THAT(message, Not(HasSubstr("problems:")));
    }
  }

 private:
  std::string path_ = fmt::format("{}manifest-{}.yaml", ::testing::TempDir(), getpid());
};

std::string boundsOf(const LoadJob& job) {
  return formatInstant(job.window.value().start) + " " + formatInstant(job.window.value().end);
}

TEST_F(Manifest, HasDefaults) {
  const LoadJob job = read(manifestWith());
  EXPECT_EQ(job.source.describe(), "clickhouse://localhost:8123");
  EXPECT_EQ(job.target.describe(), "mssql://localhost:1433/dw");
  EXPECT_EQ(job.sourceTable.describe(), "db.events");
  EXPECT_EQ(job.targetTable.describe(), "events");
  EXPECT_FALSE(job.window);
  EXPECT_FALSE(job.limits.maxRowBytes);
  EXPECT_EQ(job.verification, Verification::Content);
}

TEST_F(Manifest, ReadsDponesNativeTransport) {
  const LoadJob job = read(R"(
name: events
description: Anything
source:
  type: clickhouse
  connection_id: ch
  connection_type: env
  table: {schema: db, name: events}
  options:
    native_transfer:
      wire: {mode: typed_binary, binary_format: mssql_native}
      execution:
        chunking: {mode: bounded_stream, parallelism: 3, checkpointing: resumable}
        native_chunks:
          max_rows: 1000
          max_bytes: 2097152
          max_row_bytes: 1MiB
          max_pending: 5
          max_total_encoded_bytes: 1073741824
          max_staging_tables: 7
          stage_allocated_bytes_stop_threshold: 4294967296
sink:
  type: mssql
  connection_id: dw
  connection_type: airflow
  table: {schema: dbo}
  options: {lineage: {enabled: false, preset: standard}, technical_columns: forbidden}
  strategy:
    mode: partition_replace
    atomicity: target_atomic
    window: {column: observed_at, anchor: data_interval_end, lookback: P7D, timezone: UTC}
transforms: []
)",
                           {}, Purpose::Run, {{"DPONE_INTERVAL_END", "2026-09-10T03:00:00+03:00"}});
  EXPECT_EQ(boundsOf(job), "2026-09-03T00:00:00Z 2026-09-10T00:00:00Z");
  EXPECT_EQ(job.window.value().column, "observed_at");
  EXPECT_EQ(job.targetTable.describe(), "dbo.events");
  const Limits& limits = job.limits;
  EXPECT_THAT(
      (std::vector<uint64_t>{limits.parallelism, limits.maxRows, limits.maxBytes, limits.maxRowBytes.value(),
                             limits.maxPending, limits.maxTotalEncodedBytes.value(), limits.maxStagingTables,
                             limits.stageAllocatedBytesStopThreshold.value()}),
      ElementsAre(3, 1000, 2097152, 1048576, 5, 1073741824, 7, 4294967296));
}

TEST_F(Manifest, ReadsRunSettings) {
  const LoadJob job = read(manifestWith("options: {final: yes}") +
                               "verify: COUNT\nmemory_limit: 1GB\nlock_timeout: 0\nresume_max_age: "
                               "PT2H\nlease: 5m\ntimezone: Europe/Berlin",
                           {.runId = "r1", .selector = "job"});
  EXPECT_TRUE(job.sourceFinal);
  EXPECT_EQ(job.runId, "r1");
  EXPECT_EQ(job.verification, Verification::Count);
  EXPECT_EQ(job.limits.memoryLimit, 1'000'000'000);
  EXPECT_EQ(job.lockTimeout.count(), 0);
  EXPECT_EQ(job.resumeMaxAge.count(), 7'200'000);
  EXPECT_EQ(job.lease.count(), 300'000);
  EXPECT_EQ(job.timeZone.name(), "Europe/Berlin");
  EXPECT_THAT(refusal(manifestWith(), {.selector = "other"}), HasSubstr("--selector 'other' does not match"));
}

TEST_F(Manifest, JoinsColumnOptionsFromBothSpellings) {
  const LoadJob job =
      read(manifestWith("options: {exclude_columns: [b]}",
                        "options: {physical_design: {columns: {a: {target_type: {mssql: date}}}}}") +
           "columns: {a: {rename: größe, as: json, rounding: truncate, pad: true}}");
  ASSERT_EQ(job.columns.size(), 2);
  const ColumnOptions& a = job.columns[0];
  EXPECT_EQ(a.name + " " + a.rename + " " + a.type, "a größe date");
  EXPECT_TRUE(a.asJson && a.rules.pad && !a.exclude);
  EXPECT_EQ(a.rules.rounding, Rounding::Truncate);
  EXPECT_TRUE(job.columns[1].exclude);
}

TEST_F(Manifest, ReadsEveryGate) {
  const std::vector<Gate> gates = read(withGates(R"(
    {type: min_rows, threshold: 5, side: source, severity: Warning},
    {type: row_count_reconciliation, tolerance: {mode: pct, value: 0.5}},
    {type: typed_hash_reconciliation, mode: sample},
    {type: not_null, column: a},
    {id: key, type: unique, columns: [a, b]},
    {type: accepted_values, column: a, values: [NO, 01, '']},
    {type: freshness, column: at, max_age: 2h},
    {type: custom_sql, sql: "/* c */ SELECT 1 WHERE at < '{{data_interval_end}}';"})"))
                                      .gates;
  ASSERT_EQ(gates.size(), 8);
  for (size_t i = 0; i < gates.size(); ++i) EXPECT_EQ(gates[i].type, static_cast<GateType>(i));
  EXPECT_TRUE(gates[0].id == "min_rows" && gates[0].threshold == 5 && gates[0].onSource &&
              !gates[0].blocking);
  EXPECT_TRUE(gates[1].tolerance == 0.5 && gates[1].toleranceIsPercent && gates[1].blocking);
  EXPECT_THAT(gates[3].columns, ElementsAre("a"));
  EXPECT_EQ(gates[4].id, "key");
  EXPECT_THAT(gates[4].columns, ElementsAre("a", "b"));
  EXPECT_THAT(gates[5].values, ElementsAre("NO", "01", ""));
  EXPECT_EQ(gates[6].maxAge.count(), 7'200'000);
  EXPECT_EQ(gates[7].sql, "/* c */ SELECT 1 WHERE at < '2026-09-10T00:00:00+00:00'");
}

TEST_F(Manifest, ResolvesWindows) {
  const Variables windows{
      {"", "2026-09-09T00:00:00Z 2026-09-10T00:00:00Z"},
      {"lookback: 6h", "2026-09-09T18:00:00Z 2026-09-10T00:00:00Z"},
      {"start: 2026-01-01, end: '{{ data_interval_start }}'", "2026-01-01T00:00:00Z 2026-09-09T00:00:00Z"}};
  for (const auto& [keys, bounds] : windows) {
    EXPECT_EQ(
        boundsOf(read(withWindow(keys), kInterval, Purpose::Run, {{"DPONE_INTERVAL_END", "2030-01-01"}})),
        bounds);
  }
  EXPECT_THAT(refusal(withWindow("lookback: P1D"), {}),
              HasSubstr("--interval-end or set DPONE_INTERVAL_END"));
  EXPECT_THAT(refusal(withWindow(""), {.intervalStart = "09/09/2026", .intervalEnd = "2026-09-10"}),
              ::testing::StartsWith("--interval-start must be an ISO 8601 time"));
}

TEST_F(Manifest, RendersTokensAsTyped) {
  const std::string text = withQuery("SELECT '{{ logical_date }} {{ds}} {{ dag_run_id }} {{1,2},{3}}'");
  const Invocation invocation{.executionDate = "2026-09-10T01:00:00+03:00"};
  EXPECT_EQ(read(text, invocation, Purpose::Run, {{"DPONE_DAG_RUN_ID", "manual__1:2+3"}}).sourceQuery,
            "SELECT '2026-09-10T01:00:00+03:00 2026-09-10 manual__1:2+3 {{1,2},{3}}'");
  for (const char* runId : {"a'b", "a\\", "a b"}) {
    EXPECT_THAT(refusal(withQuery("SELECT '{{ dag_run_id }}'"), {.runId = runId}),
                HasSubstr("goes into SQL"));
  }
}

TEST_F(Manifest, NeedsOnlyWhatThePurposeNeeds) {
  const Window planned = read(withWindow("lookback: P7D"), {}, Purpose::Plan).window.value();
  EXPECT_TRUE(planned.column == "at" && planned.start == planned.end);
  EXPECT_EQ(read(withQuery("SELECT '{{ ds }}'"), {}, Purpose::Plan).sourceQuery, "SELECT '2000-01-01'");
  EXPECT_EQ(read(withSourceLine("url: ${UNSET}"), {}, Purpose::Inspect).targetTable.name, "t");
}

TEST_F(Manifest, RefusesKeysAndValuesOutsideTheSchema) {
  expectRefusals({
      {manifestWith() + "verfy: count", ".yaml:4: unknown key 'verfy'; did you mean 'verify'?"},
      {withSourceLine("Connection_ID: ch"),
       ":5: unknown key 'Connection_ID' in source; did you mean 'connection_id'?"},
      {manifestWith() + "parallelism: 2",
       "belongs at source.options.native_transfer.execution.chunking.parallelism"},
      {manifestWith("", "mode: full_refresh"), "belongs at sink.strategy.mode"},
      {manifestWith() + "name: again", ":4: duplicate key name, first given on line 1"},
      {manifestWith() + "columns: {a: {}, a: {}}", "duplicate key columns.a"},
      {manifestWith() + "columns: [a]", "must be a map"},
      {manifestWith() + "verify:", "verify has no value"},
      {manifestWith() + "verify: contnet", "did you mean 'content'?"},
      {manifestWith() + "timezone: Mars/Olympus", "IANA zone"},
      {withChunks("max_rows: true"), "whole number, from 1 to 1000000, not 'true'"},
      {withChunks("max_rows: 1000001"), "from 1 to 1000000"},
      {withChunks("max_pending: 0"), "from 1 to 64"},
      {withChunks("max_bytes: 2GiB"), "from 1 to 1073741824 bytes"},
      {withChunks("max_bytes: 10, max_row_bytes: 11"), "must not exceed max_bytes (10)"},
  });
}

TEST_F(Manifest, ColumnsInheritTheDefaultRules) {
  const LoadJob job =
      read(manifestWith() +
           "column_defaults: {rounding: nearest, pad: true, zero_dates: null}\n"
           "columns: {a: {pad: false, offsets: drop, zero_dates: text, as: text, length: 7}}");
  EXPECT_EQ(job.rules.zeroDates, ZeroDates::Null);
  const ColumnOptions& a = job.columns.at(0);
  EXPECT_TRUE(a.rules.rounding == Rounding::Nearest && !a.rules.pad && a.rules.offsets == Offsets::Drop);
  EXPECT_TRUE(a.rules.zeroDates == ZeroDates::Text && a.asText && a.length == 7);
  expectRefusals(
      {{manifestWith() + "column_defaults:\n  zero_dates:\nverify: count", "zero_dates has no value"},
       {manifestWith() + "columns: {a: {length: 3, type: text}}", "does not go with type"}});
}

TEST_F(Manifest, TakesThePhysicalDesignOfTheTargetsDatabase) {
  const std::string design =
      "options: {physical_design: {columns: {a: {target_type: {mssql: date, clickhouse: Date32, mysql: "
      "year}}}, "
      "storage: {clickhouse: {order_by: 'a, f(b, c)', partition_by: a, engine: Log}}}}";
  const auto into = [&](const std::string& url) {
    return read(fmt::format("name: j\nsource: {{connection_id: dw, table: t}}\nsink: {{url: '{}', {}}}", url,
                            design));
  };
  EXPECT_EQ(into("clickhouse://ch").design,
            (TableDesign{.orderBy = {"a", "f(b, c)"}, .partitionBy = "a", .engine = "Log"}));
  EXPECT_EQ(into("clickhouse://ch").columns.at(0).type, "Date32");
  EXPECT_EQ(into("mariadb://u@db").columns.at(0).type, "year");
  EXPECT_EQ(into("mssql://u@db").design, TableDesign());
}

TEST_F(Manifest, RefusesMissingFeaturesByName) {
  expectRefusals({
      {manifestWith("", "strategy: {mode: scd2}"), "sink.strategy.mode: scd2 is not supported"},
      {manifestWith("type: postgres"), "source.type: postgres is not supported"},
      {manifestWith("connection_type: vault"), "connection_type: vault is not supported"},
      {manifestWith("options: {custom_predicate: a > 1}"),
       "custom_predicate is not supported; filter in source.query"},
      {manifestWith("", "options: {lineage: true}"), "lineage is not supported unless it is false"},
      {withSourceLine("connection_id: dw\n  type: mysql"), "is to SQL Server, but source.type is mysql"},
      {withSourceLine("connection_id: dw\n  final: true"), "source.final is for a ClickHouse source"},
      {manifestWith("lock: true"), "source.lock is for a SQL Server or MariaDB source"},
      {manifestWith("", "exclusive_writer: true"), "sink.exclusive_writer is not for a SQL Server target"},
      {manifestWith() + "vars: {a: b}", "belongs at the top of a batch manifest"},
      {withQuery("{sql_file: a.sql}"), "sql_file is not supported"},
  });
}

TEST_F(Manifest, RefusesKeysThatDoNotGoTogether) {
  expectRefusals({
      {manifestWith("query: SELECT 1"), "table or query, not both"},
      {manifestWith("url: 'clickhouse://ch'"), "url or connection_id, not both"},
      {withSourceLine("connection_id: other"), "DPONE_CONN_OTHER_HOST"},
      {withSourceLine("url: ${UNSET}"), "variable UNSET"},
      {"name: job\nsource: {connection_id: ch, query: SELECT 1}\nsink: {connection_id: dw}",
       "sink.table needs a name"},
      {withQuery("SELECT 1\n  final: true"), "write FINAL in the query"},
      {withQuery("SELECT {{ next_ds }}"), "unknown token 'next_ds'"},
      {withQuery("SELECT {{ ds }}"), "--execution-date or set DPONE_LOGICAL_DATE"},
      {manifestWith("", "strategy: {window: {column: at}}"), "needs mode: partition_replace"},
      {manifestWith("", "strategy: {mode: partition_replace}"), "window is required"},
      {withWindow("start: 2026-01-02, end: 2026-01-02"), "is not before its end"},
      {withWindow("start: 2026-01-02"), "needs both start and end"},
      {withWindow("start: 01/02/2026, end: 2026-03-01"), "year first"},
      {withWindow("start: 2026-01-01, lookback: P1D"), "not both"},
      {withWindow("anchor: data_interval_end"), "lookback is required"},
      {withWindow("lookback: 7"), "needs a unit"},
      {withWindow("lookback: P1M"), "no fixed length"},
      {withWindow("timezone: UTC") + "timezone: Asia/Tokyo", "but timezone is Asia/Tokyo"},
      {withGates("{id: a}"), "quality.gates[0].type is required"},
      {withGates("{type: min_rows}"), "threshold is required for min_rows"},
      {withGates("{type: unique, columns: []}"), "columns is empty"},
      {withGates("{type: unique, column: a, sql: SELECT 1}"), "does not apply to unique"},
      {withGates("{type: unique, column: a, side: source}"), "source is not supported for unique"},
      {withGates("{type: unique, column: a}, {type: unique, column: b}"), "its own id"},
      {withGates("{type: freshness, columns: [a, b], max_age: 1h}"), "must be one column"},
      {withGates("{type: accepted_values, column: a, values: [x, null]}"), "without null"},
      {withGates("{type: custom_sql, sql: DELETE FROM t}"), "must be one SELECT"},
  });
}

TEST_F(Manifest, ListsEveryProblemInLineOrder) {
  EXPECT_THAT(refusal("name: a b\nsource: {table: t}\nsink: {url: 'mssql://sa@db?a=1&tls=x'}\nverify: no"),
              ::testing::MatchesRegex(
                  "5 problems:.*:1: name.*:2: source.*:3: .*unknown option.*:3: .*tls.*:4: verify.*"));
}

TEST_F(Manifest, StopsListingProblemsAtALimit) {
  std::string text;
  for (int i = 0; i < 40'000; ++i) text += fmt::format("k{}: 1\n", i);
  EXPECT_THAT(refusal(text), ::testing::AllOf(HasSubstr("201 problems"), HasSubstr("checking stopped")));
}

TEST_F(Manifest, NeverRepeatsASecret) {
  for (const std::string& text :
       {withSourceLine("url: clickhouse://u:SECRET@ch:x"),
        withSourceLine("connection_id: clickhouse://u:SECRET@ch"),
        withSourceLine("type: clickhouse://u:SECRET@ch"), withSourceLine("clickhouse://u:SECRET@ch: x"),
        withSourceLine("password: SECRET"), withSourceLine("url: *SECRET"), withSourceLine("url: !SECRET"),
        withSourceLine("url: \"clickhouse://u:\\xSECRET@ch\""),
        withSourceLine("url: clickhouse://u:${SECRET@ch"), manifestWith("", "url: mssql://sa:a,SECRET,b@db"),
        std::string("source: clickhouse://u:SECRET@ch")}) {
    EXPECT_THAT(refusal(text), ::testing::AllOf(HasSubstr(".yaml:"), Not(HasSubstr("SECRET")))) << text;
  }
}

TEST_F(Manifest, ReadsFilesAsPeopleSaveThem) {
  const std::string clean =
      "name: job\nsink: {connection_id: dw}\nsource:\n  connection_id: ch\n  table: café\n";
  for (const std::string& text : {
           "\xEF\xBB\xBF" + clean,
           "\xFF\xFE" + toUtf16(clean),
           "---\n" + clean + "---\n",
           std::string("name:\tjob\r\nsink: {connection_id: dw}\r\nsource:\r\n  connection_id: ch \r\n  "
                       "table: café\r\n\r\n"),
           std::string("x-a: &a {table: café, connection_id: x}\nx-b: &b {table: loses}\nname: job\n"
                       "source: {<<: [*a, *b], connection_id: ch}\nsink: {connection_id: dw}"),
       }) {
    EXPECT_EQ(read(text).targetTable.name, "café") << text;
  }
}

TEST_F(Manifest, NamesWhatIsWrongWithAFile) {
  std::string bomb = "x-0: &a0 [a, a, a, a, a, a, a, a]\n";
  for (int i = 1; i < 20; ++i)
    bomb += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  expectRefusals({
      {"", "the file is empty"},
      {"# only a comment\n", "the file is empty"},
      {",", "not valid YAML"},
      {"# old Mac\rname: job\r", "not CR alone"},
      {"name:\u00A0job\nsource: {}", "no-break space"},
      {manifestWith() + "\u00A0verify: count", "no-break space"},
      {manifestWith("", "table: “dbo.t”"), "typographic quotes"},
      {"- a\n", "must be a map"},
      {manifestWith() + "---\n" + manifestWith(), ":5: a second YAML document"},
      {"name: job\nsource:\n\ttable: t\n", "spaces, not tabs"},
      {manifestWith() + "description: caf\xE9\n", ":4: this is not UTF-8"},
      {manifestWith() + "description: \"open\nverify: count\n", ":4: a quote"},
      {withQuery("{{ ds }}"), "starts with {{"},
      {"a: &a [*a]", "inside the value that it names"},
      {"<<: text", "must name a map"},
      {bomb, "aliases expanded"},
      {std::string(1000, '[') + std::string(1000, ']'), "nested more than 32 deep"},
      {std::string(600'000, '#'), "at most 512 KiB"},
  });
  EXPECT_THAT(refusalOf([] { readManifest("missing.yaml", {}, Purpose::Run, environmentOf({})); }),
              HasSubstr("missing.yaml: No such file"));
}

TEST(Examples, AreValid) {
  const Environment environment = environmentOf({{"CLICKHOUSE_URL", "clickhouse://localhost"},
                                                 {"MSSQL_URL", "mssql://sa@localhost"},
                                                 {"MARIADB_URL", "mariadb://u@localhost"},
                                                 {"MSSQL_PASSWORD", "@:/?#%"},
                                                 {"DPONE_CONN_ANALYTICS_HOST", "localhost"},
                                                 {"AIRFLOW_CONN_WAREHOUSE", "mssql://sa@localhost"}});
  int count = 0;
  const auto folder = std::filesystem::path(__FILE__).parent_path() / "../../../examples";
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".yaml") continue;
    EXPECT_EQ(refusalOf([&] { readManifest(entry.path(), kInterval, Purpose::Run, environment); }),
              "(accepted)");
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace waybill::manifest
