#include "mariadb/row_reader.h"

#include <errmsg.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/number_text.h"
#include "mariadb/result_columns.h"

namespace waybill::mariadb {
namespace {

/// Sets the wire up for one long result.
class Streaming {
 public:
  Streaming(Wire& wire, uint64_t maxRowBytes)
      : wire_(wire), usualLimit_(std::exchange(wire.handle()->net.max_packet_size, maxRowBytes)) {}
  ~Streaming() {
    wire_.setStreaming(false);
    wire_.handle()->net.max_packet_size = usualLimit_;
  }
  Streaming(const Streaming&) = delete;
  Streaming& operator=(const Streaming&) = delete;

 private:
  Wire& wire_;
  unsigned long usualLimit_;
};

void stream(Wire& wire, Statement& statement, RowDecoder& decoder, const RowQuery& query,
            const std::function<void(const Batch&)>& emit) {
  const Streaming streaming(wire, query.maxRowBytes);
  while (const std::optional<std::string_view> packet = statement.nextPacket()) {
    decoder.add(*packet);
    if (decoder.bytes() < query.maxBatchBytes) continue;
    emit(decoder.decode());
    wire.checkReady();
    // Not before, or every small table would wait for more rows.
    wire.setStreaming(true);
  }
  if (decoder.bytes() > 0) emit(decoder.decode());
}

}  // namespace

Outcome readRows(Connection& connection, const RowQuery& query,
                 const std::function<void(const Batch&)>& emit) {
  const StoredText storedText(connection);
  Statement statement(connection.wire(), query.sql);
  // Character sets cannot be asked for once the rows are coming.
  wireColumnsOf(connection, statement);
  const std::vector<MYSQL_FIELD> prepared(statement.fields().begin(), statement.fields().end());
  statement.execute();
  const auto sameCharset = [](const MYSQL_FIELD& a, const MYSQL_FIELD& b) {
    return a.charsetnr == b.charsetnr;
  };
  if (!std::ranges::equal(prepared, statement.fields(), sameCharset))
    throw Error(ErrorKind::Failed, "the columns changed as the read began; run the command again");
  RowDecoder decoder(wireColumnsOf(connection, statement), query.types);
  try {
    stream(connection.wire(), statement, decoder, query, emit);
  } catch (const ServerError& error) {
    if (error.number() != CR_NET_PACKET_TOO_LARGE) throw;
    throw Error(ErrorKind::Failed,
                fmt::format("a row is larger than the {} that the memory limit leaves for one; "
                            "raise `memory_limit`",
                            formatBytes(query.maxRowBytes)));
  }
  return statement.outcome();
}

}  // namespace waybill::mariadb
