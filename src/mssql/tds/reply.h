#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mssql/tds/connection.h"
#include "mssql/tds/message_reader.h"
#include "mssql/tds/reply_errors.h"

namespace waybill::tds {

/// What replies tell about a session and later requests depend on.
struct SessionState {
  ServerInfo server;
  uint64_t transaction = 0;
  size_t maxRowBytes = SIZE_MAX;
};

struct Redirect {
  std::string server;  ///< A host, or `host\instance`.
  uint16_t port = 0;
};

/// Everything in a reply but its rows.
struct Reply {
  Completion completion;
  ReplyErrors errors;
  std::optional<std::vector<ColumnInfo>> firstColumns;
  bool loginAccepted = false;
  std::optional<Redirect> redirect;
};

/// Reads the tokens of the message that `in` has started, to its end.
///
/// Throws WireError if the reply is malformed or the connection fails, unless the server has sent an
/// error before the connection failed: that becomes fatal and is returned. What `onRows` throws passes.
Reply readReply(MessageReader& in, SessionState& session, const RowHandler& onRows);

}  // namespace waybill::tds
