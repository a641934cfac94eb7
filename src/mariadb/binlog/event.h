#pragma once

#include <cstdint>
#include <string_view>

#include "core/buffer.h"
#include "mariadb/binlog/bytes.h"

namespace waybill::mariadb::binlog {

/// Those that MariaDB 10 and 11 write.
enum class EventType : uint8_t {
  Query = 2,
  Stop = 3,
  Rotate = 4,
  IntVar = 5,
  AppendBlock = 9,
  DeleteFile = 11,
  Rand = 13,
  UserVar = 14,
  FormatDescription = 15,
  Xid = 16,
  BeginLoadQuery = 17,
  ExecuteLoadQuery = 18,
  TableMap = 19,
  WriteRows = 23,
  UpdateRows = 24,
  DeleteRows = 25,
  Incident = 26,
  Heartbeat = 27,
  XaPrepare = 38,
  AnnotateRows = 160,
  BinlogCheckpoint = 161,
  Gtid = 162,
  GtidList = 163,
  StartEncryption = 164,
  CompressedQuery = 165,
  CompressedWriteRows = 166,
  CompressedUpdateRows = 167,
  CompressedDeleteRows = 168,
};

/// A view of an event, from its header up to its checksum.
struct Event {
  static constexpr size_t kHeaderSize = 19;

  std::string_view bytes;

  /// When its statement began, in seconds since 1970.
  uint32_t timestamp() const { return loadUnaligned<uint32_t>(bytes.data()); }
  EventType type() const { return static_cast<EventType>(bytes[4]); }
  uint32_t server() const { return loadUnaligned<uint32_t>(bytes.data() + 5); }
  /// With its checksum.
  uint32_t storedSize() const { return loadUnaligned<uint32_t>(bytes.data() + 9); }
  /// The low half of the offset after it. From 11.4 on, 0 inside a transaction.
  uint32_t storedEnd() const { return loadUnaligned<uint32_t>(bytes.data() + 13); }
  uint16_t flags() const { return loadUnaligned<uint16_t>(bytes.data() + 17); }
  Bytes body() const { return Bytes({bytes.data() + kHeaderSize, bytes.size() - kHeaderSize}); }
};

uint32_t checksumOf(std::string_view bytes);

/// The server compresses events and columns alike: a byte of flags, the original size, then a zlib stream.
struct Compressed {
  explicit Compressed(std::string_view stored);

  /// `out` has room for `size` bytes.
  void inflateTo(char* out) const;
  std::string_view inflateIn(Buffer& buffer) const;

  size_t size = 0;
  bool hasZlibHeader = true;
  std::string_view stream;
};

}  // namespace waybill::mariadb::binlog
