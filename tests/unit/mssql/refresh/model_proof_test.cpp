#include <gmock/gmock.h>

#include <map>

#include "core/unicode.h"
#include "mssql/refresh/model_proof_trace.h"

namespace waybill::mssql {
namespace {

using Kind = TracedObject::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A database `shop` that ignores letter case, whose default schema is dbo.
class FakeCatalog final : public TraceCatalog {
 public:
  FakeCatalog() {
    add("dbo", "orders", Kind::Table, {});
    add("dbo", "raw", Kind::Table, {});
    add("old", "orders", Kind::Table, {});
    add("dbo", "a]b", Kind::Table, {});
    add("dbo", "clean", Kind::Query, {"CREATE VIEW dbo.clean__dbt_tmp (id) AS SELECT id FROM dbo.raw"});
    add("dbo", "inner_view", Kind::Query,
        {"CREATE VIEW inner_view WITH SCHEMABINDING AS SELECT * FROM orders"});
    add("dbo", "outer_view", Kind::Query, {"CREATE VIEW dbo.outer_view AS SELECT * FROM [dbo].[inner_view]"});
    add("dbo", "alias", Kind::Synonym, {"[shop].[dbo].[orders]"});
    add("dbo", "raw_alias", Kind::Synonym, {"[dbo].[raw]"});
    add("dbo", "far_alias", Kind::Synonym, {"[far].[erp].[dbo].[raw]"});
    add("dbo", "rows_of", Kind::Query,
        {"CREATE FUNCTION rows_of(@i int) RETURNS TABLE AS RETURN (SELECT * FROM dbo.orders)"});
    add("dbo", "total", Kind::Procedural,
        {"CREATE FUNCTION dbo.total() RETURNS int AS BEGIN DECLARE @a int, @b int "
         "WITH orders AS (SELECT 1 AS n) SELECT @a = n FROM orders SELECT @b = 1 FROM orders RETURN @b END"});
    add("dbo", "twice", Kind::Procedural,
        {"CREATE FUNCTION dbo.twice(@n int) RETURNS int WITH EXECUTE AS CALLER AS BEGIN "
         "WITH c AS (SELECT id FROM dbo.raw) SELECT @n = id FROM c RETURN dbo.twice(@n) END"});
    add("dbo", "updates", Kind::Procedural,
        {"CREATE FUNCTION dbo.updates() RETURNS @t TABLE (n int) AS BEGIN "
         "WITH c AS (SELECT 1 AS n) UPDATE t SET n = 2 FROM @t t, dbo.orders RETURN END"});
    add("dbo", "runs", Kind::Procedural,
        {"CREATE FUNCTION dbo.runs() RETURNS int AS BEGIN EXEC xp_a RETURN 1 END"});
    add("dbo", "computing", Kind::Table, {"([dbo].[total]())"});
    add("dbo", "sealed", Kind::Query, {std::nullopt});
    add("dbo", "remote", Kind::Query, {"CREATE VIEW remote AS SELECT * FROM OPENQUERY(far, 'SELECT 1')"});
    add("dbo", "clr", Kind::Opaque, {});
  }

  std::string database() const override { return "shop"; }
  bool mayCallBare(const std::string& /*name*/) override { return false; }

  std::optional<TracedObject> find(const std::string& database, const TableName& name) override {
    if (database == "erp") return TracedObject{.kind = name.name == "orders" ? Kind::Table : Kind::Opaque};
    const auto found = objects_.find(foldCase((name.schema.empty() ? "dbo" : name.schema) + "." + name.name));
    if (!database.empty() || found == objects_.end()) return std::nullopt;
    return found->second;
  }

 private:
  void add(const std::string& schema, const std::string& name, Kind kind,
           std::vector<std::optional<std::string>> texts) {
    const auto id = static_cast<int64_t>(objects_.size() + 1);
    objects_[schema + "." + name] = {id, kind, {schema, name}, std::move(texts)};
  }

  std::map<std::string, TracedObject> objects_;
};

std::vector<std::string> objectionsTo(std::string_view sql, const std::string& target = "orders") {
  FakeCatalog catalog;
  return traceModel(catalog, sql, {"dbo", target}).objections;
}

TEST(ModelProof, TellsWhatOneStatementsSnapshotDoesNotCover) {
  FakeCatalog catalog;
  const auto trace = [&](std::string_view sql) { return traceModel(catalog, sql, {"dbo", "new"}); };
  const ModelTrace plain = trace("select * from shop.dbo.clean, dbo.rows_of(1)");
  EXPECT_THAT(plain.otherDatabases, IsEmpty());
  EXPECT_FALSE(plain.runsStatements);
  EXPECT_THAT(trace("select * from raw, erp.dbo.orders").otherDatabases, ElementsAre("erp"));
  EXPECT_TRUE(trace("select dbo.twice(id) from raw").runsStatements);
  EXPECT_TRUE(trace("select * from computing").runsStatements);
}

TEST(ModelProof, AdmitsWhatOnlyResemblesTheTarget) {
  for (const char* sql : {
           "select id, orders, r.orders from raw r order by id, orders;",
           "with orders as (select * from clean), b (n) as (select 1 from orders) select * from orders, b",
           "select 'from orders' as a /* from /* x */ orders */ from raw -- join orders\r\n",
           "select * from old.orders join erp.dbo.orders o on 1 = 1",
           "select trim('x' from orders) from raw where id is distinct from orders group by id, orders",
           "select dbo.twice(id), r.doc.value('/a', 'int'), r.place.STAsText() from raw_alias r",
           "select * from raw r cross apply openjson(r.doc) with (a int, orders int) outer apply "
           "r.doc.nodes('/a') n(c)",
           "select * from (values (1, 2)) v(id, orders) inner merge join [a]]b] with (nolock, index(i)) on 1 "
           "= 1",
           "select 1e3, 0xFF, hierarchyid::GetRoot() from sys.all_objects union all select 1, 2, 3",
           "select * from raw option (merge join, use hint('DISABLE_OPTIMIZER_ROWGOAL'))",
           "select id from raw window w as (order by id), orders as (order by id)",
       }) {
    EXPECT_THAT(objectionsTo(sql), IsEmpty()) << sql;
  }
}

TEST(ModelProof, FindsTheTargetWhereverItIsRead) {
  for (const char* sql : {
           "select * from orders",
           R"(select * from "SHOP" . /* */ "dbo"."Orders")",
           "select * from shop..orders",
           "select * from .dbo.orders",
           "select * from raw r join clean c on case when 1 = 1 then 1 end = 1, orders",
           "select * from raw for system_time all, orders",
           "select * from raw window, orders",
           "select * from ((orders o join raw r on 1 = 1))",
           "select * from (select 1 as a) x, orders",
           "select (select.5 from orders) as a",
           "select 1 as a where exists (select 1 from orders)",
           "with a as (select * from orders), orders as (select 1 as n) select * from a",
           "with orders as (select * from dbo.orders) select * from orders",
           "select top 1 with ties id, orders as n from orders order by id",
           "select * from alias",
           "select * from raw cross apply rows_of(1)",
           "select dbo.total() as n",
           "select * from dbo.updates()",
           "select * from computing",
       }) {
    EXPECT_THAT(objectionsTo(sql), ElementsAre(HasSubstr("reads its own table dbo.orders"))) << sql;
  }
}

TEST(ModelProof, NamesTheWayToTheTarget) {
  EXPECT_THAT(objectionsTo("select * from outer_view"),
              ElementsAre(HasSubstr("through dbo.outer_view > dbo.inner_view")));
}

TEST(ModelProof, KnowsATargetThatDoesNotExistYet) {
  EXPECT_THAT(objectionsTo("select * from dbo.fresh", "fresh"), ElementsAre(HasSubstr("its own table")));
  EXPECT_THAT(objectionsTo("select * from outer_view", "fresh"), IsEmpty());
}

TEST(ModelProof, RefusesWhatItCannotProve) {
  const std::map<std::string, std::string> reasons = {
      {"select * from sealed", "dbo.sealed, whose definition is hidden"},
      {"select * from missing", "missing, which does not exist or is hidden"},
      {"select dbo.missing(1) as a", "dbo.missing, which does not exist or is hidden"},
      {"select * from remote", "dbo.remote, which uses OPENQUERY"},
      {"select * from OpenRowset(bulk 'f', single_blob) f", "uses OpenRowset"},
      {"select * from far_alias", "linked server far"},
      {"select * from erp.dbo.some_view", "in another database and not a table"},
      {"select dbo.clr(1) as a", "CLR"},
      {"select point::Parse('1') as a", "CLR"},
      {"select dbo.runs() as a", "executes a procedure"},
      {"select next value for dbo.numbers as a", "sequence"},
      {"select 1from orders", "may be more than one word"},
      {"select * from\u00A0orders", "may be more than one word"},
      {"select 1 as a -- note\r from orders", "carriage return"},
      {"select * from {oj raw left outer join clean on 1 = 1}", "ODBC escape"},
      {"select * into copy from raw", "not one read-only query"},
      {"select 1 as a drop table raw", "not one read-only query"},
      {"with c as (select * from raw) delete from c", "not one read-only query"},
      {"select 1 as a select 2 as b", "more than one statement"},
      {"select * from raw option (maxdop 1) drop table raw", "not one read-only query"},
      {"-- nothing", "not one read-only query"},
      {"select (1", "not one read-only query"},
  };
  for (const auto& [sql, reason] : reasons)
    EXPECT_THAT(objectionsTo(sql), ElementsAre(HasSubstr(reason))) << sql;
}

}  // namespace
}  // namespace waybill::mssql
