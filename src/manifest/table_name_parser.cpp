#include "manifest/table_name_parser.h"

#include <fmt/core.h>

#include <utility>

#include "core/error.h"
#include "manifest/text.h"

namespace waybill::manifest {
namespace {

struct Part {
  std::string text;
  bool quoted = false;

  bool isWild() const { return !quoted && text.find_first_of("*?") != std::string::npos; }
};

/// Takes names apart at the marks in `separators`, which are dots, commas or both.
class NameReader {
 public:
  NameReader(std::string_view text, std::string_view separators, std::string_view noun)
      : text_(text), rest_(text), separators_(separators), noun_(noun) {
    if (text.find("://") != std::string_view::npos) refuse("it looks like a URL");
    if (!isText(text)) refuse("it is not UTF-8");
    if (text.starts_with("“") || text.starts_with("‘")) refuse("it has typographic quotes; use plain ones");
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error(ErrorKind::Usage, fmt::format("{} is not a {}: {}", show(text_), noun_, reason));
  }

  bool take(char separator) {
    if (!rest_.starts_with(separator)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Part takePart() {
    rest_ = trim(rest_);
    Part part{.quoted = rest_.find_first_of("[\"`") == 0};
    if (part.quoted) {
      part.text = takeQuoted();
    } else {
      const std::string_view plain = rest_.substr(0, rest_.find_first_of(separators_));
      rest_.remove_prefix(plain.size());
      part.text = trim(plain);
    }
    if (part.text.empty()) refuse("a part is empty; write name or schema.name");
    if (!rest_.empty() && rest_.find_first_of(separators_) != 0)
      refuse("only a dot or a comma may follow a closing bracket or quote");
    return part;
  }

  /// The schema, which may be empty, and the name.
  std::pair<Part, Part> takeTable() {
    Part first = takePart();
    if (!take('.')) return {Part{}, std::move(first)};
    Part second = takePart();
    if (take('.')) {
      refuse(
          "write name or schema.name. The database belongs in the connection, and a part that holds a dot in "
          "[brackets]");
    }
    return {std::move(first), std::move(second)};
  }

 private:
  std::string takeQuoted() {
    const char closing = rest_[0] == '[' ? ']' : rest_[0];
    std::string part;
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == closing && (++i == rest_.size() || rest_[i] != closing)) {
        rest_ = trim(rest_.substr(i));
        return part;
      }
      part += rest_[i];
    }
    refuse("a bracket or quote is never closed");
  }

  const std::string_view text_;
  std::string_view rest_;
  const std::string_view separators_;
  const std::string_view noun_;
};

}  // namespace

TableName parseTableName(std::string_view text) {
  const auto [schema, name] = NameReader(text, ".", "table name").takeTable();
  return {schema.text, name.text};
}

std::vector<sets::TablePattern> parseTablePatterns(std::string_view text) {
  NameReader reader(text, ".,", "table name");
  std::vector<sets::TablePattern> patterns;
  do {
    const auto [schema, name] = reader.takeTable();
    if (schema.isWild()) reader.refuse("a schema takes no wildcard; list the schemas, as in a.*,b.*");
    patterns.push_back({{schema.text, name.text}, name.isWild()});
  } while (reader.take(','));
  return patterns;
}

std::vector<std::string> parseColumnList(std::string_view text) {
  NameReader reader(text, ",", "list of columns");
  std::vector<std::string> names;
  do {
    names.push_back(reader.takePart().text);
  } while (reader.take(','));
  return names;
}

}  // namespace waybill::manifest
