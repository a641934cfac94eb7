#include "mssql/tds/reply.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "mssql/tds/metadata.h"
#include "mssql/tds/row_reader.h"
#include "mssql/tds/tokens.h"
#include "mssql/tds/wire_error.h"

namespace waybill::tds {
namespace {

constexpr uint16_t kDoneMore = 0x01;
constexpr uint16_t kDoneError = 0x02;
constexpr uint16_t kDoneCount = 0x10;
constexpr uint16_t kDoneAttention = 0x20;
constexpr uint16_t kDoneServerError = 0x100;
constexpr uint16_t kSameColumns = 0xFFFF;

enum class Change : uint8_t {
  Database = 1,
  PacketSize = 4,
  Collation = 7,
  Begin = 8,
  Commit = 9,
  Rollback = 10,
  TransactionEnded = 17,
  Routing = 20,
};

uint32_t parsePacketSize(const std::string& text) {
  uint32_t size = 0;
  const char* end = text.data() + text.size();
  // A server may round the largest size up to a power of two.
  if (std::from_chars(text.data(), end, size).ptr != end || size < kMinPacketSize ||
      size > kMaxPacketSize + 1) {
    throw WireError::malformed("an impossible packet size");
  }
  return size;
}

Redirect readRedirect(FieldReader& in) {
  constexpr uint8_t kTcp = 0;
  in.number<uint16_t>();  // The size of what follows.
  const auto protocol = in.number<uint8_t>();
  const auto port = in.number<uint16_t>();
  const std::string server = in.longText();
  const bool printable = std::none_of(server.begin(), server.end(), [](uint8_t byte) { return byte <= ' '; });
  if (protocol != kTcp || port == 0 || server.empty() || !printable) {
    throw WireError::malformed("a redirect that names no TCP server");
  }
  return {server, port};
}

class TokenReader {
 public:
  TokenReader(MessageReader& in, SessionState& session, const RowHandler& onRows, Reply& reply)
      : in_(in), session_(session), onRows_(onRows), reply_(reply) {}

  void readAll() {
    while (in_.await(1)) {
      complete_ = false;
      const auto token = static_cast<Token>(in_.available().front());
      if (token == Token::Row || token == Token::NullBitmapRow) {
        readRows();
      } else {
        in_.consume(1);
        readToken(token);
      }
    }
    if (!complete_ && !reply_.errors.fatal())
      throw WireError::malformed("it ends without a final DONE token");
    if (failed_ && reply_.errors.empty())
      reply_.errors.add(0, 0, "the request failed, and the server gave no reason");
  }

 private:
  void readToken(Token token) {
    switch (token) {
      case Token::ColumnMetadata: readColumnMetadata(); break;
      case Token::Done:
      case Token::DoneProcedure:
      case Token::DoneInProcedure: readDone(); break;
      case Token::Error: readError(body()); break;
      case Token::EnvironmentChange: readChange(body()); break;
      case Token::LoginAck: readLoginAck(body()); break;
      case Token::FeatureAck: readFeatures(); break;
      case Token::ReturnStatus: reply_.completion.returnStatus = in_.number<int32_t>(); break;
      case Token::ReturnValue: skipReturnValue(); break;
      case Token::Info:
      case Token::Order:
      case Token::TableName:
      case Token::ColumnOrigin: body(); break;
      default: throw WireError::malformed(fmt::format("unknown token 0x{:02X}", static_cast<int>(token)));
    }
  }

  /// The rest of a token that starts with its size.
  FieldCursor body() { return FieldCursor(in_.take(in_.number<uint16_t>())); }

  void readColumnMetadata() {
    const auto count = in_.number<uint16_t>();
    if (count == kSameColumns) return;
    std::vector<ColumnInfo> columns = readColumns(in_, count);
    if (!reply_.firstColumns) reply_.firstColumns = columns;
    rows_.emplace(std::move(columns), session_.maxRowBytes);
    ++reply_.completion.resultSets;
  }

  void readRows() {
    if (!rows_) throw WireError::malformed("a row comes before its columns");
    RowBlock block = rows_->readBlock(in_);
    block.resultSet = reply_.completion.resultSets - 1;
    if (onRows_) onRows_(block);
  }

  void readDone() {
    const auto status = in_.number<uint16_t>();
    in_.number<uint16_t>();  // The kind of statement.
    const auto count = in_.number<uint64_t>();
    if ((status & kDoneCount) != 0) reply_.completion.rowCount = count;
    // We read no reply after sending an attention, so this one means that the request was cut short.
    failed_ = failed_ || (status & (kDoneError | kDoneServerError | kDoneAttention)) != 0;
    complete_ = (status & kDoneMore) == 0;
  }

  void readError(FieldCursor token) {
    const auto number = token.number<int32_t>();
    token.number<uint8_t>();  // The state.
    const auto severity = token.number<uint8_t>();
    reply_.errors.add(number, severity, token.longText());
  }

  void readChange(FieldCursor token) {
    switch (token.number<Change>()) {
      case Change::Database: session_.server.database = token.shortText(); break;
      case Change::PacketSize: session_.server.packetSize = parsePacketSize(token.shortText()); break;
      case Change::Collation:
        if (token.number<uint8_t>() == sizeof(Collation))
          session_.server.collation = token.number<Collation>();
        break;
      case Change::Begin:
        if (token.number<uint8_t>() != sizeof(uint64_t))
          throw WireError::malformed("a transaction has no descriptor");
        session_.transaction = token.number<uint64_t>();
        break;
      case Change::Commit:
      case Change::Rollback:
      case Change::TransactionEnded: session_.transaction = 0; break;
      case Change::Routing: reply_.redirect = readRedirect(token); break;
      default: break;
    }
  }

  void readLoginAck(FieldCursor token) {
    constexpr uint8_t kTds72 = 0x72;
    constexpr uint8_t kTds80 = 0x08;
    token.number<uint8_t>();  // The SQL dialect.
    const uint8_t protocol = token.number<std::array<uint8_t, 4>>()[0];
    if (protocol < kTds72 && protocol != kTds80) {
      throw WireError(ErrorKind::Failed,
                      "the server's version of TDS is too old; use SQL Server 2012 or later");
    }
    token.shortText();  // The product's name.
    const auto version = token.number<std::array<uint8_t, 4>>();
    session_.server.version = fmt::format("{}.{}.{}", version[0], version[1], version[2] << 8 | version[3]);
    reply_.loginAccepted = true;
  }

  void readFeatures() {
    for (auto feature = in_.number<Feature>(); feature != Feature::End; feature = in_.number<Feature>()) {
      const auto size = in_.number<uint32_t>();
      if (size > UINT16_MAX) throw WireError::malformed("a feature has more than 64 KiB of data");
      const std::string_view data = in_.take(size);
      if (feature == Feature::Utf8) session_.server.utf8 = !data.empty() && (data[0] & 1) != 0;
    }
  }

  void skipReturnValue() {
    constexpr size_t kStatusUserTypeAndFlags = 7;
    in_.number<uint16_t>();  // The parameter's position.
    in_.shortText();
    in_.take(kStatusUserTypeAndFlags);
    RowReader::skipValue(in_, readTypeInfo(in_), session_.maxRowBytes);
  }

  MessageReader& in_;
  SessionState& session_;
  const RowHandler& onRows_;
  Reply& reply_;
  std::optional<RowReader> rows_;
  bool complete_ = false;  ///< The last token was a DONE that announced no more.
  bool failed_ = false;
};

}  // namespace

Reply readReply(MessageReader& in, SessionState& session, const RowHandler& onRows) {
  Reply reply;
  try {
    TokenReader(in, session, onRows, reply).readAll();
  } catch (const WireError& error) {
    if (error.kind() != ErrorKind::Transient || reply.errors.empty()) throw;
    reply.errors.markFatal();
  }
  in.dropMessage();
  return reply;
}

}  // namespace waybill::tds
