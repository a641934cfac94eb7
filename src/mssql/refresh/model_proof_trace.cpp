#include "mssql/refresh/model_proof_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "core/text_list.h"
#include "core/unicode.h"
#include "mssql/refresh/model_proof_text.h"

namespace waybill::mssql {
namespace {

class Tracer {
 public:
  Tracer(TraceCatalog& catalog, const TableName& target)
      : catalog_(catalog), target_(target), stored_(catalog.find("", target)) {}

  ModelTrace trace(std::string_view sql) {
    pending_.push_back({readModel(sql), "", ""});
    for (; !pending_.empty(); pending_.pop_front()) {
      const Text& text = pending_.front();
      for (const std::string& objection : text.reading.objections)
        object(text.path.empty() ? objection : fmt::format("reads {}, which {}", text.path, objection));
      for (const Reference& reference : text.reading.references) follow(reference, text);
    }
    return std::move(trace_);
  }

 private:
  struct Text {
    Reading reading;
    std::string schema;  ///< Of the object that has it.
    std::string path;    ///< The objects from the model to it.
  };

  void object(std::string objection) {
    if (std::ranges::count(trace_.objections, objection) == 0)
      trace_.objections.push_back(std::move(objection));
  }

  const std::optional<TracedObject>& find(const std::string& database, const TableName& name) {
    const auto [entry, isNew] = found_.try_emplace({database, name.schema, name.name});
    if (isNew) entry->second = catalog_.find(database, name);
    return entry->second;
  }

  void follow(const Reference& reference, const Text& from) {
    const std::string& schema = reference.name.schema;
    const std::string& name = reference.name.name;
    if (reference.kind == Reference::Kind::BareCall && !catalog_.mayCallBare(name)) return;
    const bool isCatalog = foldCase(schema) == "sys" || foldCase(schema) == "information_schema";
    if (isCatalog && !foldCase(name).starts_with("fn_")) return;
    const std::string database =
        foldCase(reference.database) == foldCase(catalog_.database()) ? "" : reference.database;
    const std::string through = from.path.empty() ? "" : " through " + from.path;

    // Which schema a bare name means depends on the server and on who asks, so each is followed.
    bool exists = false;
    for (const std::string& candidate :
         schema.empty() ? std::set<std::string>{from.schema, "dbo", ""} : std::set{schema}) {
      const std::optional<TracedObject>& found = find(database, {candidate, name});
      const bool isTarget = stored_
                                ? found && found->id == stored_->id
                                : !found && database.empty() && foldCase(name) == foldCase(target_.name) &&
                                      foldCase(candidate) == foldCase(target_.schema) &&
                                      reference.kind == Reference::Kind::Certain;
      exists = exists || found || isTarget;
      if (found && !database.empty()) trace_.otherDatabases.insert(database);
      if (isTarget) {
        object(fmt::format("reads its own table {}{}; {}compute the rows from its parents alone",
                           target_.describe(), through,
                           schema.empty() ? "write the schema if another table is meant, or else " : ""));
      } else if (found && found->kind == TracedObject::Kind::Opaque) {
        object(fmt::format(
            "reads {}{}, which is {}, so waybill cannot trace it; read tables, views and T-SQL functions "
            "of this database, or tables of another",
            reference.describe(), through,
            database.empty() ? "CLR code or external data" : "in another database and not a table"));
      } else if (found && seen_.insert(found->id).second) {
        enter(*found, from.path);
      }
    }
    if (exists || reference.kind != Reference::Kind::Certain) return;
    object(fmt::format(
        "reads {}{}, which does not exist or is hidden from this login; build it with `dbt run`, or "
        "GRANT VIEW DEFINITION on it",
        reference.describe(), through));
  }

  void enter(const TracedObject& entered, std::string path) {
    appendItem(path, entered.name.describe(), " > ");
    if (entered.kind == TracedObject::Kind::Procedural) trace_.runsStatements = true;
    for (const std::optional<std::string>& text : entered.texts) {
      if (!text) {
        object(
            fmt::format("reads {}, whose definition is hidden; GRANT VIEW DEFINITION on it, or create it "
                        "without ENCRYPTION",
                        path));
        continue;
      }
      const std::string sql = entered.kind == TracedObject::Kind::Synonym ? "SELECT * FROM " + *text : *text;
      pending_.push_back(
          {readDefinition(sql, entered.kind == TracedObject::Kind::Procedural), entered.name.schema, path});
    }
  }

  TraceCatalog& catalog_;
  const TableName& target_;
  const std::optional<TracedObject> stored_;  ///< The target, if it exists.
  std::map<std::array<std::string, 3>, std::optional<TracedObject>> found_;
  std::set<int64_t> seen_;
  std::deque<Text> pending_;
  ModelTrace trace_;
};

}  // namespace

ModelTrace traceModel(TraceCatalog& catalog, std::string_view sql, const TableName& target) {
  return Tracer(catalog, target).trace(sql);
}

}  // namespace waybill::mssql
