#include "clickhouse/json_column.h"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "clickhouse/data_type.h"
#include "core/text_list.h"

namespace waybill::clickhouse {
namespace {

constexpr std::string_view kInString = R"((?:[^"\\]|\\.)*)";

/// The type with String for every single value in it. Nothing if there is none such.
std::optional<std::string> withTextLeaves(std::string_view type, bool& holdsDocument) {
  static const std::map<std::string_view, std::string_view> kGeometry = {
      {"Point", "Tuple(Float64, Float64)"}, {"Ring", "Array(Point)"},
      {"LineString", "Array(Point)"},       {"Polygon", "Array(Ring)"},
      {"MultiLineString", "Array(Ring)"},   {"MultiPolygon", "Array(Polygon)"}};
  const std::optional<DataType> parsed = parseDataType(type);
  if (!parsed) return std::nullopt;
  const TypeCall call(parsed->bareName);
  holdsDocument = holdsDocument || call.name == "JSON";
  if (!parsed->nested || call.name == "JSON") return parsed->type.nullable ? "Nullable(String)" : "String";
  if (kGeometry.contains(call.name)) return withTextLeaves(kGeometry.at(call.name), holdsDocument);
  const bool hasFields = call.name == "Tuple" || call.name == "Nested";
  if (parsed->type.nullable || (!hasFields && call.name != "Array" && call.name != "Map"))
    return std::nullopt;

  std::string elements;
  for (const std::string_view element : call.arguments) {
    const size_t nameEnd = element.starts_with('`') ? quotedLength(element) : element.find_first_of(" (");
    const size_t typeStart = nameEnd < element.size() && element[nameEnd] == ' ' ? nameEnd + 1 : 0;
    const std::optional<std::string> leaves = withTextLeaves(element.substr(typeStart), holdsDocument);
    if (!leaves) return std::nullopt;
    appendItem(elements, std::string(element.substr(0, typeStart)) + *leaves);
  }
  return call.name == "Nested" ? fmt::format("Array(Tuple({}))", elements)
                               : fmt::format("{}({})", call.name, elements);
}

/// The server's JSON parser takes numbers through 64 bits, which a cast from text does not.
std::string withQuotedNumbers(const std::string& json) {
  return fmt::format("replaceRegexpAll({}, {}, {})", json,
                     quoteText(fmt::format(R"re("({})"|(-?[0-9][-+.0-9eE]*))re", kInString)),
                     quoteText(R"("\1\2")"));
}

/// What is left of JSON text without its spacing, its order of keys, its escapes and its trailing zeros.
std::string essenceOf(const std::string& json) {
  return fmt::format(
      R"(arraySort(arrayMap(token -> if(startsWith(token, '"'), concat('"', JSONExtractString(token)), )"
      R"(replaceRegexpOne(token, {}, {})), extractAll({}, {}))))",
      quoteText(R"(\.0+$|(\.[0-9]*[1-9])0+$)"), quoteText(R"(\1)"), json,
      quoteText(fmt::format(R"("{}"|[-+.\w]+|\S)", kInString)));
}

}  // namespace

bool JsonColumn::canFill(std::string_view type) {
  bool holdsDocument = false;
  return withTextLeaves(type, holdsDocument).has_value();
}

JsonColumn::JsonColumn(std::string_view name, std::string_view type) : text_(quoteName(name)) {
  bool holdsDocument = false;
  const std::string leaves = withTextLeaves(type, holdsDocument).value();
  const bool isDocument = leaves == "String" || leaves == "Nullable(String)";
  // A document inside takes the types of its values from their form, so its numbers must stay numbers.
  const std::string json = holdsDocument ? text_ : withQuotedNumbers(text_);
  value_ = fmt::format("CAST({}, {})",
                       isDocument ? text_ : fmt::format("JSONExtract({}, {})", json, quoteText(leaves)),
                       quoteText(type));
}

std::string JsonColumn::isAltered() const {
  const std::string given = fmt::format("ifNull({}, 'null')", text_);
  const std::string kept = fmt::format("ifNull(toJSONString({}), 'null')", value_);
  return fmt::format("{} != {} AND (NOT isValidJSON({}) OR {} != {})", given, kept, withQuotedNumbers(given),
                     essenceOf(given), essenceOf(kept));
}

}  // namespace waybill::clickhouse
