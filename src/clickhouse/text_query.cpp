#include "clickhouse/text_query.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "clickhouse/native_reader.h"
#include "core/error.h"
#include "ports/answer_size.h"

namespace waybill::clickhouse {
namespace {

/// Removes and gives what comes before the next `separator`.
std::string_view takeUpTo(char separator, std::string_view& rest) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

}  // namespace

void refuseReply(const HttpClient& client) {
  throw Error(ErrorKind::Failed,
              client.endpoint().describe() + " gave an unexpected answer to a catalog query");
}

std::vector<TextRow> readTabSeparated(ByteStream& answer) {
  AnswerSize held;
  std::string text;
  std::array<char, 16'384> part{};
  while (const size_t size = answer.read(part.data(), part.size())) {
    held.addText(size);
    text.append(part.data(), size);
  }
  // Even an answer without rows has the line of names.
  if (!text.ends_with('\n')) {
    throw Error(
        ErrorKind::Failed,
        "ClickHouse's answer is cut short, as when its disk is full; make room, then run the same command");
  }
  std::string_view rest = text;
  std::vector<std::string> names;
  for (std::string_view line = takeUpTo('\n', rest); !line.empty();) {
    held.addValue(0);
    names.push_back(unescape(takeUpTo('\t', line)));
  }
  if (names.empty() && !rest.empty()) throw Error(ErrorKind::Failed, "ClickHouse's answer has no columns");
  std::vector<TextRow> rows;
  while (!rest.empty()) {
    std::string_view line = takeUpTo('\n', rest);
    TextRow& row = rows.emplace_back();
    for (const std::string& name : names) {
      const std::string_view field = takeUpTo('\t', line);
      held.addValue(name.size() + field.size());
      row.add(name, field == "\\N" ? std::nullopt : std::optional(unescape(field)));
    }
  }
  return rows;
}

TextRows queryText(HttpClient& client, Query query, size_t columns, const Cancellation& cancellation) {
  constexpr size_t kMaxBlockBytes = size_t{16} << 20;
  query.sql += "\nFORMAT Native";
  NativeReader reader(client.send(query, cancellation), kMaxBlockBytes);
  TextRows rows;
  AnswerSize held;
  while (const Batch* batch = reader.next()) {
    const auto isString = [](const NativeReader::Field& field) { return field.typeName == "String"; };
    const auto& fields = reader.fields();
    if (fields.size() < columns || !std::all_of(fields.begin(), fields.end(), isString)) refuseReply(client);
    for (size_t row = 0; row < batch->rows; ++row) {
      auto& cells = rows.emplace_back();
      for (const Column& column : batch->columns) {
        const auto text = column.at<std::string_view>(row);
        held.addValue(text.size());
        cells.emplace_back(text);
      }
    }
  }
  return rows;
}

TextRows queryUncached(HttpClient& client, const Query& query, size_t columns,
                       const Cancellation& cancellation) {
  try {
    return queryText(client, query, columns, cancellation);
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("(QUERY_CACHE_USED_WITH_") == std::string_view::npos) throw;
  }
  client.addSettings({{"use_query_cache", "0"}});
  return queryText(client, query, columns, cancellation);
}

uint64_t queryNumber(HttpClient& client, const Query& query, const Cancellation& cancellation) {
  const TextRows rows = queryText(client, query, 1, cancellation);
  if (rows.size() != 1) refuseReply(client);
  const std::string& text = rows[0][0];
  uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) refuseReply(client);
  return number;
}

}  // namespace waybill::clickhouse
