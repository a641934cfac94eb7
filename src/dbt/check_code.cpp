#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "dbt/jinja.h"
#include "dbt/rules.h"
#include "mssql/query_text.h"
#include "mssql/refresh/model_proof_text.h"

namespace waybill::dbt {
namespace {

bool isSet(const YamlNode& setting) {
  return !setting.children.empty() || !manifest::trim(setting.text).empty();
}

void checkSettings(const Node& node, ModelReview& review) {
  const YamlNode& config = at(node.entry, {"config"});
  for (const std::string_view name : {"pre-hook", "post-hook", "pre_hook", "post_hook", "sql_header"}) {
    if (!isSet(at(config, {name}))) continue;
    review.problems.push_back({"hook", fmt::format("it has a {}, which waybill would not run", name),
                               "remove it from the model, and from its folder in dbt_project.yml"});
  }
  for (const std::string_view name :
       {"incremental_predicates", "merge_update_columns", "merge_exclude_columns"}) {
    if (!isSet(at(config, {name}))) continue;
    review.problems.push_back(
        {"merge_setting", fmt::format("it sets {}, but waybill upserts all columns of a day's rows", name),
         "remove it"});
  }
  if (at(config, {"incremental_strategy"}).text == "microbatch") {
    review.problems.push_back({"merge_setting", "it is a microbatch model, which dbt compiles for one batch",
                               "remove incremental_strategy: waybill cuts out the day itself"});
  }
  if (node.materialized == "ephemeral") {
    review.problems.push_back({"ephemeral", "it is ephemeral, so it has no table in SQL Server",
                               "set `materialized: incremental`"});
  } else if (node.materialized != "incremental") {
    review.notes.push_back(
        fmt::format("It is materialized as {}, so `dbt run` would replace the table that waybill keeps: "
                    "exclude it there.",
                    node.materialized));
  }
}

void checkParents(const Node& node, const Graph& graph, ModelReview& review) {
  for (const std::string& id : node.parents) {
    const auto parent = graph.nodes.find(id);
    if (parent == graph.nodes.end() || parent->second.materialized != "ephemeral") continue;
    review.problems.push_back({"ephemeral", fmt::format("its parent {} is ephemeral", parent->second.label()),
                               "materialize that as a view"});
  }
}

void checkJinja(const Node& node, const Graph& graph, ModelReview& review) {
  const manifest::Words names = {"this",          "is_incremental", "run_started_at",
                                 "invocation_id", "run_query",      "statement"};
  std::set<std::string> seen;
  for (const JinjaUse& use : findUses(names, at(node.entry, {"raw_code"}).text,
                                      textsOf(at(node.entry, {"depends_on", "macros"})), graph)) {
    if (!seen.insert(use.name).second) continue;
    const std::string message =
        fmt::format("uses `{}`{}", use.name, use.macro.empty() ? "" : " through " + use.macro);
    if (use.name == "this") {
      review.problems.push_back({"this", "it " + message, "compute the rows from its parents alone"});
    } else if (use.name == "is_incremental") {
      review.problems.push_back({"is_incremental", "it " + message,
                                 "remove that branch and select all days: waybill cuts out the day itself"});
    } else {
      review.notes.push_back(fmt::format("It {}, whose result is fixed by `dbt compile`.", message));
    }
  }
}

bool namesItself(const mssql::Reference& reference, const Node& node) {
  return foldCase(reference.name.name) == foldCase(node.relation.name) &&
         foldCase(reference.name.schema) == foldCase(node.relation.schema) &&
         (reference.database.empty() || foldCase(reference.database) == foldCase(node.database));
}

void checkSql(const Node& node, ModelReview& review) {
  const std::string& sql = review.model.sql;
  const mssql::Reading reading = mssql::readModel(sql);
  for (const std::string& objection : reading.objections)
    review.problems.push_back({"query", "it " + objection});
  const bool usesThis = std::ranges::count(review.problems, "this", &Finding::code) > 0;
  if (!usesThis &&
      std::ranges::any_of(reading.references, [&](const auto& one) { return namesItself(one, node); })) {
    review.problems.push_back({"query", fmt::format("it reads its own table {}", node.relation.describe()),
                               "compute the rows from its parents alone"});
  }
  // What dbt writes around each parent under those flags.
  const auto isAdded = [&](std::string_view text) {
    return sql.find(text) != std::string::npos &&
           at(node.entry, {"raw_code"}).text.find(text) == std::string::npos;
  };
  if (isAdded("\" where 1=0)") || isAdded("] where 1=0)") || isAdded("_dbt_et_filter_subq_")) {
    review.problems.push_back({"not_compiled", "it was compiled with --empty or --sample, so it lacks rows",
                               "run `dbt compile` without them"});
  }
  if (mssql::hasLooseHint(sql))
    review.notes.emplace_back("It has a hint such as NOLOCK, so it may miss rows or read uncommitted ones.");
}

}  // namespace

void checkCode(const Node& node, const Graph& graph, ModelReview& review) {
  checkSettings(node, review);
  checkParents(node, graph, review);
  if (const std::string& language = at(node.entry, {"language"}).text;
      !language.empty() && language != "sql") {
    review.problems.push_back({"not_sql", fmt::format("it is a {} model", language), "write it in SQL"});
    return;
  }
  checkJinja(node, graph, review);
  std::string_view sql = at(node.entry, {"compiled_code"}).text;
  // dbt copies the byte order mark of a model's file.
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; sql.starts_with(kMark))
    sql.remove_prefix(kMark.size());
  review.model.sql = sql;
  if (at(node.entry, {"compiled_code"}).shape == YamlNode::Shape::Null) {
    review.problems.push_back({"not_compiled", "the manifest has no compiled SQL for it",
                               "run `dbt compile` with this model selected; `dbt parse` is not enough"});
  } else if (graph.adapter == "sqlserver") {
    checkSql(node, review);
  }
}

}  // namespace waybill::dbt
