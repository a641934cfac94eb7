#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "core/unicode.h"
#include "dbt/rules.h"
#include "manifest/table_name_parser.h"
#include "mssql/sql_type.h"

namespace waybill::dbt {
namespace {

using mssql::Base;
using refresh::ContractColumn;

constexpr int kEventTimeScale = 6;

/// dbt passes a column's name into SQL as it is, so authors quote it themselves.
std::string unquoted(const std::string& name) {
  if (!name.starts_with('[') && !name.starts_with('"')) return name;
  try {
    const std::vector<std::string> names = manifest::parseColumnList(name);
    return names.size() == 1 ? names[0] : name;
  } catch (const Error&) {
    return name;
  }
}

/// dbt-sqlserver's meanings of dbt's own type names.
std::string translated(const std::string& type) {
  static const std::map<std::string, std::string> kAliases = {
      {"string", "varchar(8000)"}, {"timestamp", "datetime2(6)"}, {"boolean", "bit"}};
  const auto alias = kAliases.find(manifest::toLower(type));
  return alias == kAliases.end() ? type : alias->second;
}

bool forbidsNull(const YamlNode& constraint) {
  const std::string& type = at(constraint, {"type"}).text;
  return type == "not_null" || type == "primary_key";
}

std::vector<ContractColumn> columnsOf(const YamlNode& entry) {
  const bool aliases = at(entry, {"config", "contract", "alias_types"}).text != "false";
  std::vector<ContractColumn> columns;
  for (const YamlNode& column : at(entry, {"columns"}).children) {
    const std::string type(manifest::trim(at(column, {"data_type"}).text));
    const auto covers = [&](const YamlNode& constraint) {
      return forbidsNull(constraint) &&
             std::ranges::count(textsOf(at(constraint, {"columns"})), column.key) > 0;
    };
    columns.push_back({unquoted(column.key), aliases ? translated(type) : type,
                       std::ranges::any_of(at(column, {"constraints"}).children, forbidsNull) ||
                           std::ranges::any_of(at(entry, {"constraints"}).children, covers)});
  }
  return columns;
}

void checkColumns(ModelReview& review) {
  std::set<std::string> names;
  std::string untyped;
  for (const ContractColumn& column : review.model.columns) {
    if (!names.insert(foldCase(column.name)).second)
      review.problems.push_back(
          {"contract", fmt::format("it lists the column {} twice", column.name), "keep one"});
    if (column.type.empty()) {
      appendItem(untyped, column.name);
    } else if (!mssql::parseSqlType(column.type, true)) {
      review.problems.push_back(
          {"column_type",
           fmt::format("the column {} has the data_type {}, which is not a whole SQL Server type",
                       column.name, quoteForMessage(column.type)),
           "write one with its length or precision, such as nvarchar(100) or decimal(18,2)"});
    }
  }
  if (!untyped.empty())
    review.problems.push_back(
        {"column_type", "there is no data_type for " + untyped, "give each column one"});
}

bool isTemporal(Base base) {
  return base >= Base::Date && base <= Base::DateTimeOffset;
}

bool isKeyType(Base base) {
  return base <= Base::Numeric || base == Base::UniqueIdentifier;
}

/// Whether the name says that the value moves when the row changes.
bool soundsMutable(const std::string& name) {
  const std::string squashed = manifest::squash(name);
  const manifest::Words starts = {"updated",    "modified",   "changed",    "lastupdate",  "lastmodif",
                                  "lastchange", "lastedit",   "lastseen",   "dateupdated", "datemodified",
                                  "updatetime", "updatedate", "modifydate", "dbtupdatedat"};
  const manifest::Words ends = {"updatedat", "modifiedat", "updatedon", "modifiedon", "modifieddate"};
  return std::ranges::any_of(starts, [&](auto word) { return squashed.starts_with(word); }) ||
         std::ranges::any_of(ends, [&](auto word) { return squashed.ends_with(word); });
}

void checkEventTime(const ContractColumn& column, const mssql::SqlType& type, ModelReview& review) {
  if (type.base != Base::Date && (type.base != Base::DateTime2 || type.scale != kEventTimeScale)) {
    review.problems.push_back({"key_type",
                               fmt::format("the event time {} is {}", column.name, type.declaration()),
                               "cast it to date or datetime2(6), in UTC, and declare it so"});
  }
  if (soundsMutable(column.name)) {
    review.problems.push_back(
        {"mutable_event_time",
         fmt::format("the event time {} is named like a time that is mutable, and a row whose key changes "
                     "would stay twice",
                     column.name),
         "key the model by a time that never changes; or, if each change is an event of its own, name the "
         "column so, such as event_at"});
  }
}

void checkKey(const std::vector<std::string>& names, ModelReview& review) {
  refresh::Model& model = review.model;
  std::vector<std::string> times;
  bool allKnown = true;
  for (const std::string& name : names) {
    const ContractColumn* column = findNamed(model.columns, unquoted(name), &ContractColumn::name);
    if (column == nullptr) {
      review.problems.push_back(
          {"unique_key",
           fmt::format("unique_key has {}, which is not among its columns", quoteForMessage(name)),
           "write unique_key as a list of the contract's column names, without expressions"});
    } else if (std::ranges::count(model.key, column->name) > 0) {
      review.problems.push_back({"unique_key", fmt::format("unique_key has {} twice", name), "keep one"});
      continue;
    } else {
      model.key.push_back(column->name);
    }
    const auto type = column == nullptr ? std::nullopt : mssql::parseSqlType(column->type, true);
    if (!type) {
      allKnown = false;
    } else if (isTemporal(type->base)) {
      times.push_back(column->name);
      checkEventTime(*column, *type, review);
    } else if (!isKeyType(type->base)) {
      review.problems.push_back(
          {"key_type",
           fmt::format("the key column {} is {}, which the two servers do not compare alike", column->name,
                       type->declaration()),
           "key the model by a bit, an integer, a decimal or a uniqueidentifier"});
    }
  }
  if (times.size() == 1) {
    model.eventTime = times[0];
  } else if (!times.empty()) {
    review.problems.push_back(
        {"event_time",
         fmt::format("unique_key has {} dates or times, so the event time could be {}", times.size(),
                     manifest::listAlternatives({times.begin(), times.end()})),
         "keep exactly one in it"});
  } else if (allKnown) {
    review.problems.push_back({"event_time", "unique_key has no event time",
                               "add the date or datetime2(6) column that says when the event happened, and "
                               "never changes"});
  }
}

}  // namespace

void checkContract(const Node& node, ModelReview& review) {
  review.model.columns = columnsOf(node.entry);
  const bool enforced = at(node.entry, {"config", "contract", "enforced"}).text == "true" ||
                        at(node.entry, {"contract", "enforced"}).text == "true";
  if (!enforced || review.model.columns.empty()) {
    review.problems.push_back({"contract",
                               enforced ? "its contract has no columns" : "it has no enforced contract",
                               "set `contract: {enforced: true}`, and list every column with its data_type"});
  }
  checkColumns(review);
  const std::vector<std::string> key = textsOf(at(node.entry, {"config", "unique_key"}));
  if (key.empty()) {
    review.problems.push_back(
        {"unique_key", "it has no unique_key",
         "list the columns that identify a row, with exactly one event time among them"});
  } else if (!review.model.columns.empty()) {
    checkKey(key, review);
  }
}

}  // namespace waybill::dbt
