#pragma once

#include <string>
#include <vector>

#include "clickhouse/http_client.h"
#include "core/text_row.h"

namespace waybill::clickhouse {

using TextRows = std::vector<std::vector<std::string>>;

/// Runs a catalog query whose result is small and has at least `columns` columns, all of them String.
TextRows queryText(HttpClient& client, Query query, size_t columns, const Cancellation& cancellation);

/// As `queryText`, before the profile is known. A profile that caches results fails every query about the
/// server itself; then this turns the cache off for the client.
TextRows queryUncached(HttpClient& client, const Query& query, size_t columns,
                       const Cancellation& cancellation);

/// As `queryText`, for a query that gives exactly one number as a String.
uint64_t queryNumber(HttpClient& client, const Query& query, const Cancellation& cancellation);

/// Reads all of an answer in the format TabSeparatedWithNames.
std::vector<TextRow> readTabSeparated(ByteStream& answer);

[[noreturn]] void refuseReply(const HttpClient& client);

}  // namespace waybill::clickhouse
