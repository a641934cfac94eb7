#include "cli/page.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/json.h"
#include "cli/supervision.h"

namespace waybill::cli {
namespace {

std::string withoutControls(std::string_view text) {
  std::string plain(text);
  std::replace_if(
      plain.begin(), plain.end(),
      [](unsigned char byte) { return (byte < 0x20 && byte != '\n') || byte == 0x7F; }, ' ');
  return plain;
}

size_t characters(std::string_view utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

void printRecord(Json record, std::string_view text) {
  record["message"] = withoutControls(text);
  std::fputs((record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n').c_str(), stderr);
}

}  // namespace

std::string Page::escaped(std::string_view text) const {
  std::string plain = withoutControls(text);
  if (!markdown_) return plain;
  std::string escaped;
  for (const char character : plain) {
    if (std::string_view("\\`*_[]<>|&#~!$").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character == '\n' ? ' ' : character;
  }
  return escaped;
}

void Page::startBlock() {
  if (!text_.empty()) text_ += '\n';
}

void Page::title(std::string_view text) {
  startBlock();
  text_ += (markdown_ ? "# " : "") + escaped(text) + '\n';
}

void Page::paragraph(std::string_view text) {
  startBlock();
  text_ += escaped(text) + '\n';
}

void Page::list(const std::vector<std::string>& items) {
  if (!items.empty()) startBlock();
  for (const std::string& item : items) {
    text_ += markdown_ ? "- " : "  - ";
    for (const char character : escaped(item)) {
      text_ += character;
      if (character == '\n') text_ += "  ";
    }
    text_ += '\n';
  }
}

void Page::facts(const Rows& rows) {
  startBlock();
  if (!markdown_) return alignedRows(rows);
  for (const auto& row : rows) text_ += "- **" + escaped(row.at(0)) + ":** " + escaped(row.at(1)) + '\n';
}

void Page::table(const Rows& rows) {
  startBlock();
  if (!markdown_) return alignedRows(rows);
  for (const auto& row : rows) {
    for (const std::string& cell : row) text_ += "| " + escaped(cell) + ' ';
    text_ += "|\n";
    if (&row != rows.data()) continue;
    for (size_t i = 0; i < row.size(); ++i) text_ += "|---";
    text_ += "|\n";
  }
}

void Page::alignedRows(const Rows& rows) {
  std::vector<size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters(row[i]));
  }
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text_ += "  " + escaped(row[i]);
      if (i + 1 < row.size()) text_.append(widths[i] - characters(row[i]), ' ');
    }
    text_ += '\n';
  }
}

void Page::sql(std::string_view statement) {
  startBlock();
  const std::string plain = withoutControls(statement);
  if (markdown_) {
    // Longer than any run of backticks in a name, which could otherwise close it.
    std::string fence = "```";
    while (plain.find(fence) != std::string::npos) fence += '`';
    text_ += fence + "sql\n" + plain + '\n' + fence + '\n';
    return;
  }
  text_ += "  ";
  for (const char character : plain) {
    text_ += character;
    if (character == '\n') text_ += "  ";
  }
  text_ += '\n';
}

void printResult(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::Failed, "the result could not be written to standard output: " + cause);
  }
}

void printMessage(std::string_view text) {
  if (!isSupervised()) {
    std::fputs((withoutControls(text) + '\n').c_str(), stderr);
    return;
  }
  for (const std::string level : {"warning", "error"}) {
    if (text.starts_with(level + ": ")) return printRecord({{"level", level}}, text.substr(level.size() + 2));
  }
  printRecord({{"level", "info"}}, text);
}

void printError(ErrorKind kind, std::string_view text) {
  constexpr std::array<const char*, 6> kKindNames = {"usage",        "value",  "transient",
                                                     "lock_timeout", "failed", "interrupted"};
  if (!isSupervised()) return printMessage("error: " + std::string(text));
  printRecord({{"level", "error"}, {"kind", kKindNames.at(static_cast<size_t>(kind))}}, text);
}

}  // namespace waybill::cli
