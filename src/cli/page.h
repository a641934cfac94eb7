#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace waybill::cli {

enum class Format { Text, Json, Markdown };

/// A result for people, built once for both plain text and Markdown. Whatever is added stays text:
/// it cannot become markup, or steer a terminal.
class Page {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit Page(Format format) : markdown_(format == Format::Markdown) {}

  void title(std::string_view text);
  void paragraph(std::string_view text);
  void list(const std::vector<std::string>& items);
  /// Pairs of a label and a value.
  void facts(const Rows& rows);
  /// The first row is the header.
  void table(const Rows& rows);
  void sql(std::string_view statement);

  const std::string& text() const { return text_; }

 private:
  void startBlock();
  std::string escaped(std::string_view text) const;
  void alignedRows(const Rows& rows);

  bool markdown_;
  std::string text_;
};

/// Writes to stdout. Throws if that fails.
void printResult(std::string_view text);
/// Writes a line to stderr. One that starts with `warning: ` or `error: ` has that level for a supervisor.
void printMessage(std::string_view text);
/// Writes `error: ` and the text to stderr. A supervisor is told the kind too.
void printError(ErrorKind kind, std::string_view text);

}  // namespace waybill::cli
