#include "manifest/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "core/error.h"
#include "manifest/field.h"
#include "manifest/schema.h"
#include "manifest/schema_check.h"
#include "manifest/templates.h"
#include "sets/table_pattern.h"

namespace waybill::manifest {
namespace {

using Shape = YamlNode::Shape;

constexpr std::array<std::string_view, 2> kSharedKeys = {"memory_limit", "resume_max_age"};
constexpr size_t kSelectorsShown = 12;
constexpr size_t kMaxWorkOfAllTables = size_t{512} << 20;

/// Maps are merged key by key, and anything else is replaced. Repeated keys stay, to be reported.
void merge(YamlNode& base, const YamlNode* over) {
  if (over == nullptr) return;
  if (base.shape != Shape::Map || over->shape != Shape::Map) {
    base = *over;
    return;
  }
  std::map<std::string, size_t> unmerged;
  for (const YamlNode& old : base.children) unmerged.emplace(old.key, &old - base.children.data());
  for (const YamlNode& child : over->children) {
    if (const auto old = unmerged.extract(child.key)) {
      merge(base.children[old.mapped()], &child);
    } else {
      base.children.push_back(child);
    }
  }
}

/// The map under `key`. Null if there is none.
const YamlNode* section(const YamlNode& holder, std::string_view key) {
  const YamlNode* found = holder.find(key);
  return found != nullptr && found->shape == Shape::Map ? found : nullptr;
}

/// The member of a map, which is added without a value if it is missing.
YamlNode& memberOf(YamlNode& map, std::string_view key, int line) {
  if (map.shape == Shape::Null) map.shape = Shape::Map;
  const auto found = std::ranges::find(map.children, key, &YamlNode::key);
  if (found != map.children.end()) return *found;
  return map.children.emplace_back(YamlNode{.line = line, .key = std::string(key)});
}

YamlNode textNode(std::string text, int line) {
  return {.shape = Shape::Text, .line = line, .text = std::move(text)};
}

void put(YamlNode& map, std::string_view key, YamlNode value) {
  value.key = key;
  YamlNode& place = memberOf(map, key, value.line);
  place = std::move(value);
}

/// Leaves alone a `map` that is something else, for the check against the schema to report.
void putIfMissing(YamlNode& map, std::string_view key, const YamlNode* value) {
  const bool isMap = map.shape == Shape::Map || map.shape == Shape::Null;
  if (value == nullptr || !isMap) return;
  if (memberOf(map, key, value->line).shape == Shape::Null) put(map, key, *value);
}

void checkFrame(const Field& root) {
  if (!root["kind"].given()) root["kind"].complain("is required with schemas: write kind: dpone.batch.v1");
  if (root["schemas"].children().empty()) root["schemas"].complain("needs a schema with its tables");
  for (const Field& schema : root["schemas"].children()) {
    if (schema["tables"].children().empty()) schema["tables"].complain("needs at least one table");
    for (const Field& table : schema["tables"].children()) {
      if (!table.isText() && !table["table"].given()) table.complain("needs a name, or `table: NAME`");
    }
  }
}

}  // namespace

bool isBatch(const YamlNode& document) {
  return document.find("kind") != nullptr || document.find("schemas") != nullptr;
}

const std::string& Batch::Entry::tableName() const {
  return table->shape == Shape::Text ? table->text : table->find("table")->text;
}

Batch::Batch(YamlNode& document, std::string path, const Environment& environment)
    : document_(document), path_(std::move(path)) {
  Report report(path_);
  checkAgainstSchema(batchSchema(), document, report);
  const Field root(document, report);
  checkFrame(root);
  report.throwIfAny();
  for (const YamlNode& schema : document.find("schemas")->children) {
    for (const YamlNode& table : schema.find("tables")->children) entries_.push_back({&schema, &table});
  }

  const std::filesystem::path file(path_);
  name_ = root["metadata"]["id"].isText() ? root["metadata"]["id"].text() : file.stem().string();
  put(builtIns_, "env_code", textNode(environment("ENV_CODE").value_or("dev"), 0));
  put(builtIns_, "manifest_path", textNode(path_, 0));
  put(builtIns_, "manifest_dir", textNode(file.has_parent_path() ? file.parent_path().string() : ".", 0));
  put(builtIns_, "manifest_name", textNode(file.filename().string(), 0));
  put(builtIns_, "manifest_stem", textNode(file.stem().string(), 0));
  checkSize();
}

/// What all tables share is filled in for each, so a small file can stand for hours of work.
void Batch::checkSize() const {
  size_t work = 0;
  for (size_t table = 0; table < entries_.size(); ++table) {
    Report ignored(path_);
    manifestOf(table, ignored, work);
    if (work <= kMaxWorkOfAllTables) continue;
    throw Error(
        ErrorKind::Usage,
        fmt::format("{}:{}: with defaults and templates filled in, the tables up to here exceed 512 MiB; "
                    "split the batch into several files",
                    path_, entries_[table].table->line));
  }
}

std::string Batch::selectorOf(size_t table) const {
  const Entry& entry = entries_.at(table);
  const YamlNode* id = entry.table->find("id");
  return id != nullptr ? id->text : entry.schema->key + "." + entry.tableName();
}

Batch::Selection Batch::select(const std::string& selectors) const {
  std::vector<std::array<std::string, 3>> names;
  bool isOneName = false;
  for (size_t table = 0; table < entries_.size() && !selectors.empty(); ++table) {
    Report ignored(path_);
    const YamlNode manifest = manifestOf(table, ignored);
    names.push_back({selectorOf(table), entries_[table].schema->key + "." + entries_[table].tableName(),
                     manifest.find("name")->text});
    isOneName = isOneName || std::ranges::count(names.back(), selectors) > 0;
  }

  std::set<size_t> chosen;
  for (size_t table = 0; table < entries_.size() && selectors.empty(); ++table) chosen.insert(table);
  for (const std::string_view selector : isOneName ? Words{selectors} : split(selectors, ',')) {
    const auto fits = [&](const std::string& name) {
      return isOneName ? name == selector : sets::matchesWildcards(trim(selector), name);
    };
    bool found = false;
    for (size_t table = 0; table < names.size(); ++table) {
      if (std::ranges::none_of(names[table], fits)) continue;
      chosen.insert(table);
      found = true;
    }
    if (found) continue;
    Words known;
    for (size_t i = 0; i < std::min(names.size(), kSelectorsShown); ++i) known.push_back(names[i][0]);
    throw Error(ErrorKind::Usage,
                fmt::format("--selector {} matches no table of {}; use {}{}", show(selector), path_,
                            names.size() > kSelectorsShown ? "one such as " : "", listAlternatives(known)));
  }
  if (chosen.empty()) throw Error(ErrorKind::Usage, "--selector has nothing but commas");
  return {{chosen.begin(), chosen.end()}, isOneName && chosen.size() == 1};
}

YamlNode Batch::variablesOf(const Entry& entry, Report& report, size_t& work) const {
  YamlNode variables = builtIns_;
  for (const YamlNode* level : {&document_, entry.schema, entry.table}) {
    const YamlNode* own = section(*level, "vars");
    for (size_t i = 0; own != nullptr && i < own->children.size(); ++i) {
      const std::string& name = own->children[i].key;
      if (builtIns_.find(name) != nullptr || name == "src_schema" || name == "src_table")
        report.add(own->children[i].line, fmt::format("the variable {} is built in; use another name", name));
    }
    merge(variables, own);
    // As in dpone, a variable keeps the values of the level that defines it.
    variables = fillKnownTemplates(variables, report, work);
  }
  put(variables, "src_schema", textNode(entry.schema->key, entry.schema->line));
  put(variables, "src_table", textNode(entry.tableName(), entry.table->line));
  return variables;
}

YamlNode Batch::settingsOf(const Entry& entry, Report& report) const {
  const YamlNode* general = section(document_, "defaults");
  const YamlNode* ofSchema = section(*entry.schema, "defaults");
  const YamlNode* ofTable = section(*entry.table, "overrides");
  YamlNode settings{.shape = Shape::Map, .line = entry.table->line};
  for (const YamlNode* level : {general, ofSchema, ofTable}) merge(settings, level);
  // Gates are not merged, and the batch's own outrank a schema's.
  for (const YamlNode* level : {ofSchema, &document_, ofTable}) {
    if (level != nullptr && level->find("quality") != nullptr)
      put(settings, "quality", *level->find("quality"));
  }
  for (const std::string_view key : kSharedKeys) {
    if (document_.find(key) != nullptr) put(settings, key, *document_.find(key));
    for (const YamlNode* level : {ofSchema, ofTable}) {
      if (level == nullptr || level->find(key) == nullptr) continue;
      report.add(level->find(key)->line,
                 fmt::format("{} is for all tables together; set it at the top", key));
    }
  }
  return settings;
}

YamlNode Batch::manifestOf(size_t table, Report& report) const {
  size_t work = 0;
  return manifestOf(table, report, work);
}

YamlNode Batch::manifestOf(size_t table, Report& report, size_t& work) const {
  const Entry& entry = entries_.at(table);
  const int line = entry.table->line;
  const YamlNode variables = variablesOf(entry, report, work);
  YamlNode manifest = settingsOf(entry, report);
  YamlNode naming{.shape = Shape::Map};
  for (const YamlNode* level : {&document_, entry.schema, entry.table})
    merge(naming, section(*level, "naming"));

  YamlNode& source = memberOf(manifest, "source", line);
  const YamlNode* options = source.find("options");
  if (source.find("query") == nullptr && (options == nullptr || options->find("query") == nullptr)) {
    YamlNode& from = memberOf(source, "table", line);
    putIfMissing(from, "schema", variables.find("src_schema"));
    putIfMissing(from, "name", variables.find("src_table"));
  }
  YamlNode& into = memberOf(memberOf(manifest, "sink", line), "table", line);
  putIfMissing(into, "schema", naming.find("sink_dataset"));
  putIfMissing(into, "name", naming.find("sink_table"));
  putIfMissing(into, "name", variables.find("src_table"));
  const YamlNode selector = textNode(selectorOf(table), line);
  putIfMissing(manifest, "name", naming.find("process_name"));
  putIfMissing(manifest, "name", &selector);
  return fillTemplates(manifest, variables, report, work);
}

}  // namespace waybill::manifest
