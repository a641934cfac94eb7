#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "manifest/manifest.h"
#include "support.h"

namespace waybill::manifest {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kHead =
    "kind: dpone.batch.v1\n"
    "defaults:\n"
    "  source: {type: mysql, connection_id: db}\n"
    "  sink: {type: clickhouse, connection_id: db}\n";
const Invocation kTwoDays{.intervalStart = "2026-09-01", .intervalEnd = "2026-09-03", .step = "P1D"};

class BatchManifest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  sets::LoadSet read(const std::string& text, const Invocation& invocation = {}) {
    std::ofstream(path_) << text;
    return readManifest(path_, invocation, Purpose::Run,
                        environmentOf({{"DB_HOST", "localhost"}, {"DB_USER", "u"}, {"ENV_CODE", "prod"}}));
  }

  std::vector<std::string> targets(const std::string& text, const std::string& selector = "") {
    std::vector<std::string> names;
    for (const sets::SetTable& table : read(text, {.selector = selector}).tables)
      names.push_back(table.job(std::nullopt).targetTable.describe());
    return names;
  }

  std::string nameOf(const std::string& table, const std::string& pattern) {
    return targets(fmt::format("{}naming: {{sink_table: \"{}\"}}\nschemas: {{s: {{tables: ['{}']}}}}", kHead,
                               pattern, table))
        .at(0);
  }

 private:
  std::string path_ = fmt::format("{}batch-{}.yaml", ::testing::TempDir(), getpid());
};

TEST_F(BatchManifest, MergesDefaultsAndOverridesAsDponeDoes) {
  const sets::LoadSet set = read(kHead + R"(
  columns: {a: {rename: b}}
  quality: {gates: [{type: unique, column: lost}]}
quality: {gates: [{type: min_rows, threshold: "{{ least }}"}]}
memory_limit: 512MiB
vars: {least: 5, layer: raw, dataset: "{{ layer }}_{{ env_code }}", key: [a, b]}
naming: {sink_dataset: "{{ dataset }}", process_name: "{{ src_table }}_{{ sink.type }}"}
schemas:
  shop:
    defaults: {verify: count, sink: {order_by: "{{ key }}"}}
    tables:
      - orders
      - table: lines
        vars: {layer: ignored}
        overrides: {columns: {a: {pad: true}}, quality: {gates: []}, sink: {table: {name: items}}}
)");
  const LoadJob orders = set.tables.at(0).job(std::nullopt);
  EXPECT_EQ(orders.name, "orders_clickhouse");
  EXPECT_EQ(orders.source.describe() + " " + orders.sourceTable.describe(),
            "mariadb://localhost:3306 shop.orders");
  EXPECT_EQ(orders.targetTable.describe(), "raw_prod.orders");
  EXPECT_THAT(orders.design.orderBy, ElementsAre("a", "b"));
  ASSERT_EQ(orders.gates.size(), 1);
  EXPECT_EQ(orders.gates[0].threshold, 5);
  EXPECT_EQ(orders.limits.memoryLimit, 512 * Limits::kMiB);
  const LoadJob lines = set.tables.at(1).job(std::nullopt);
  EXPECT_EQ(lines.targetTable.describe(), "raw_prod.items");
  EXPECT_TRUE(lines.gates.empty() && lines.verification == Verification::Count);
  EXPECT_TRUE(lines.columns.at(0).rename == "b" && lines.columns.at(0).rules.pad);
}

TEST_F(BatchManifest, HasFilters) {
  EXPECT_EQ(nameOf("Été", "{{ src_table|upper }}_{{ src_table | lower }}"), "ÉTÉ_été");
  EXPECT_EQ(nameOf("a|b", "{{ src_table | replace('|', ', ') | trim }}{{ none | default(src_schema) }}"),
            "a, bs");
  EXPECT_EQ(nameOf("_OrderLines2HTTP - x__y", "{{ src_table | dpone_snake }}"), "order_lines2_http_x_y");
  EXPECT_EQ(nameOf("a___b$%c", "{{ src_table | dpone_ident }}"), "a__b_c");
  EXPECT_EQ(nameOf("Счёт Объём", "{{ src_table | dpone_snake }}"), "schet_obem");
}

TEST_F(BatchManifest, SelectsByIdTableOrName) {
  const std::string text = kHead + R"(
naming: {process_name: "load_{{ src_table }}"}
schemas:
  s: {tables: [a, {table: b, id: bee}]}
  t: {tables: [c, {table: d, overrides: {source: {connection_id: unset}}}]}
)";
  for (const char* selector : {"bee", "s.b", "load_b"}) {
    EXPECT_THAT(targets(text, selector), ElementsAre("b"));
    EXPECT_TRUE(read(text, {.selector = selector}).single);
  }
  EXPECT_THAT(targets(text, "t.c, s.*,bee"), ElementsAre("a", "b", "c"));
  EXPECT_FALSE(read(text, {.selector = "be*"}).single);
  EXPECT_THAT(refusalOf([&] { targets(text, "bee,x*"); }), HasSubstr("'x*' matches no table"));
}

TEST_F(BatchManifest, IsRefusedWithTheLineAndOnce) {
  const std::string tables = "schemas: {s: {tables: [a, b]}}\n";
  const Variables refusals{
      {"schemas: {s: {tables: [a]}}", "kind is required"},
      {kHead, "schemas needs a schema"},
      {kHead + "schemas: {s: {tables: []}}", "needs at least one table"},
      {kHead + "schemas: {s: {tables: [{id: a}]}}", "needs a name"},
      {kHead + "schemas: {s: {tables: [{table: a, overides: {}}]}}", "did you mean 'overrides'?"},
      {kHead + "schemas: {s: {tables: [{table: a, depends_on: [b]}]}}", "depends_on is not supported"},
      {kHead + "schemas: {s: {tables: [{table: a, overrides: {memory_limit: 1GB}}]}}", "all tables together"},
      {kHead + "schemas: {s: {tables: [{table: a, overrides: {lease: 1s, lease: 2s}}]}}", "duplicate key"},
      {kHead + "  verify: none\n" + tables, ":5: verify must be"},
      {kHead + "timezone: UTC\n" + tables, "put it under defaults"},
      {kHead + "convention: landing_raw_v1\n" + tables, "convention is not supported"},
      {kHead + "vars: {src_table: x}\n" + tables, "src_table is built in"},
      {kHead + "vars: {a: '{{ a }}'}\n" + tables, "defined by itself"},
      {kHead + "  timezone: '{{ zone }}'\n" + tables, ":5: unknown variable 'zone'"},
      {kHead + "  timezone: '{{ src_table | title }}'\n" + tables, "filter 'title' is not supported"},
      {kHead + "  timezone: '{{ src_table ~ 1 }}'\n" + tables, "not supported in a template"},
      {kHead + "  timezone: '{% if a %}UTC{% endif %}'\n" + tables, "statements %} are not supported"},
  };
  for (const auto& refusal : refusals) {
    const std::string message = refusalOf([&] { read(refusal.first); });
    EXPECT_THAT(message, ::testing::AllOf(HasSubstr(refusal.second), ::testing::Not(HasSubstr("problems:"))))
        << refusal.first;
  }
}

TEST_F(BatchManifest, SpellsEachWindowsTokensAsTheStartWasTyped) {
  const std::string text = kHead + R"(
  timezone: Asia/Tokyo
schemas:
  s:
    tables:
      - table: a
        overrides:
          source: {query: "{{ src_table }} {{ data_interval_start }} {{ ds }} {{1,2}}"}
          sink: {strategy: {mode: partition_replace, window: {column: at, lookback: P7D}}}
)";
  const sets::Interval window{parseInstant("2026-09-01T15:00").value(),
                              parseInstant("2026-09-02T15:00").value()};
  const Variables spellings{{"2026-09-01", "2026-09-01 15:00:00"},
                            {"2026-09-01T00:00", "2026-09-01T15:00:00"},
                            {"2026-09-01T00:00Z", "2026-09-01T15:00:00Z"},
                            {"2026-09-01 00:00+09:00", "2026-09-01 15:00:00+00:00"}};
  for (const auto& [typed, spelled] : spellings) {
    const LoadJob job = read(text, {.intervalStart = typed, .intervalEnd = "2026-09-03", .step = "P1D"})
                            .tables.at(0)
                            .job(window);
    EXPECT_EQ(job.sourceQuery, "a " + spelled + " 2026-09-02 {{1,2}}");
    EXPECT_EQ(job.window, (Window{"at", window.start, window.end}));
  }
}

TEST_F(BatchManifest, TakesAStepOnlyWithAWindowThatFollowsIt) {
  const auto refusalFor = [&](const std::string& strategy) {
    return refusalOf([&] {
      read(kHead + "schemas: {s: {tables: [a], defaults: {sink: {strategy: " + strategy + "}}}}", kTwoDays);
    });
  };
  EXPECT_THAT(refusalFor("{}"), HasSubstr("--step needs a window"));
  EXPECT_THAT(refusalFor("{mode: partition_replace, window: {column: at, start: 2026-09-01, end: '{{ "
                         "data_interval_end }}'}}"),
              HasSubstr("start does not go with --step"));
}

TEST_F(BatchManifest, LimitsWhatTemplatesExpandTo) {
  const auto refusalFor = [&](const std::string& variables) {
    return refusalOf([&] { read(kHead + "schemas: {s: {tables: [t]}}\nvars: {" + variables + "}"); });
  };
  const auto nested = [](const std::string& value) {
    return std::string(25, '[') + value + std::string(25, ']');
  };
  EXPECT_THAT(refusalFor("a: " + nested("'{{ b }}'") + ", b: " + nested("'{{ c }}'") + ", c: " + nested("x")),
              HasSubstr("nested more than 64 deep"));
  std::string copies;
  for (int i = 0; i < 100; ++i) copies += "'{{ b }}', ";
  EXPECT_THAT(refusalFor("a: [" + copies + "], b: {? " + std::string(100'000, 'k') + " : v}"),
              HasSubstr("exceeds 8 MiB"));
}

}  // namespace
}  // namespace waybill::manifest
