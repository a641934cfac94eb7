#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/field.h"
#include "manifest/manifest.h"

namespace waybill::manifest {

/// A `{{ name ... }}` in a text.
struct Placeholder {
  size_t start = 0;
  size_t end = 0;
  std::string_view content;
};

/// The first one. SQL has other uses for braces, such as '{{1,2},{3,4}}', which are none.
std::optional<Placeholder> findPlaceholder(std::string_view text);

/// Fills the interval and the logical date from their variables, where no flag gives them.
Invocation withVariables(Invocation invocation, const Environment& environment);

/// What the scheduler says about this run: the values of the `{{ tokens }}`.
class RunValues {
 public:
  struct Rendered {
    std::string text;
    bool hasStandIn = false;  ///< A token had no value, which only Purpose::Run reports.
  };

  /// Reports flags and variables that do not hold a time.
  RunValues(const Invocation& invocation, Purpose purpose, const Environment& environment, Report& report);

  static bool isToken(std::string_view name);
  /// Whether the interval is a backfill's, or one of its windows.
  bool inBackfill() const { return inBackfill_; }

  /// Replaces the tokens in `text`, each by its value as it was typed. No value can end an SQL string.
  /// Problems are reported at `where`, and leave a stand-in.
  Rendered render(std::string_view text, const Field& where) const;
  /// The field's statement, rendered and without a final semicolon.
  std::string renderSql(const Field& field) const;

 private:
  struct Token {
    std::string_view name;
    std::string_view origin;  ///< The flag and the variable that set it.
    std::string_view standIn;
    std::string value;
    bool reported = false;
  };

  void appendToken(std::string_view name, const Field& where, Rendered& rendered) const;

  std::vector<Token> tokens_;
  bool valuesRequired_;
  bool inBackfill_;
};

}  // namespace waybill::manifest
