#include "mariadb/statements/session.h"

namespace waybill::mariadb {
namespace {

enum Code : uint8_t {
  kFlags = 0,
  kSqlMode = 1,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kLocale = 7,
  kDatabaseCollation = 8,
  kUpdatedTables = 9,
  kBytesWritten = 10,
  kInvoker = 11,
  kMicroseconds = 128,
  kXid = 129,
  kAlterPhase = 130,
  kDefaultCollations = 131,
};

constexpr uint16_t kThreadSpecific = 4;
/// The two ends of an ALTER in two phases name its start.
constexpr uint64_t kEndsAlter = 4 | 8;

bool readVariable(binlog::Bytes& bytes, Session& session) {
  switch (bytes.number(1)) {
    case kFlags: session.flags = bytes.number(4); break;
    case kSqlMode: session.sqlMode = bytes.number(8); break;
    case kAutoIncrement:
      session.autoIncrementStep = bytes.number(2);
      session.autoIncrementOffset = bytes.number(2);
      break;
    case kCharsets:
      session.clientCollation = bytes.number(2);
      session.connectionCollation = bytes.number(2);
      session.serverCollation = bytes.number(2);
      break;
    case kTimeZone: session.timeZone = bytes.take(bytes.number(1)); break;
    case kLocale: session.locale = bytes.number(2); break;
    case kMicroseconds: session.microseconds = bytes.number(3); break;
    case kDefaultCollations:
      for (uint64_t count = bytes.number(1); count > 0; --count) {
        const uint32_t usual = bytes.number(2);
        session.defaultCollations[usual] = bytes.number(2);
      }
      break;
    case kInvoker: bytes.take(bytes.number(1)); [[fallthrough]];
    case kCatalog: bytes.take(bytes.number(1)); break;
    case kDatabaseCollation: bytes.take(2); break;
    case kBytesWritten: bytes.take(4); break;
    case kUpdatedTables:
    case kXid: bytes.take(8); break;
    case kAlterPhase: bytes.take((bytes.number(1) & kEndsAlter) != 0 ? 8 : 0); break;
    default: return false;
  }
  return true;
}

}  // namespace

Session::Session(const binlog::Query& query) : threadSpecific((query.flags & kThreadSpecific) != 0) {
  for (binlog::Bytes bytes(query.statusVariables); understood && !bytes.rest().empty();)
    understood = readVariable(bytes, *this);
}

}  // namespace waybill::mariadb
