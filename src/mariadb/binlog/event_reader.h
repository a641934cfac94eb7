#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mariadb/binlog/event.h"
#include "mariadb/binlog/log_point.h"

namespace waybill::mariadb::binlog {

/// Events as a server sends them to a replica: a Rotate and the file's description, then those from the
/// offset on, file after file, and heartbeats while there are none.
class Dump {
 public:
  virtual ~Dump() = default;
  /// Lives until the next call.
  virtual std::string_view next() = 0;
};

using OpenDump = std::function<std::unique_ptr<Dump>(const std::string& file, uint32_t offset)>;

/// Checks events, and keeps track of where they are.
class EventReader {
 public:
  EventReader(const OpenDump& open, const std::string& file, uint64_t offset);

  /// Lives until the next call. A FormatDescription begins a new file. Never a Rotate.
  Event next();

  const LogFile& file() const { return file_; }
  /// Right after the last event.
  Place place() const { return place_; }

 private:
  Event take();
  void beginFile(const Event& description);

  std::unique_ptr<Dump> dump_;
  bool hasChecksums_ = false;
  std::string nextFile_;
  uint64_t nextOffset_ = 0;
  LogFile file_;
  Place place_;
};

}  // namespace waybill::mariadb::binlog
