#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "mariadb/grants.h"
#include "mariadb/pool.h"

namespace waybill::mariadb {

/// Those of the connection's user.
Grants readGrants(Connection& connection);

/// What a load depends on, and no session can change.
struct TargetSettings {
  int version = 0;  ///< As SessionFacts::versionNumber.
  bool readOnly = false;
  bool galera = false;
  bool localInfile = false;
  bool flushesAtCommit = false;
  bool forcesPrimaryKeys = false;
  bool hasSnapshotIsolation = false;  ///< It knows `innodb_snapshot_isolation`.
  bool hasColumnStore = false;
  uint32_t pageBytes = 0;
  std::string utf8Collation;  ///< The default one of utf8mb4.
  Grants grants;
};

/// What the sinks of one server share. Thread-safe.
class TargetServer {
 public:
  explicit TargetServer(Pool& connections) : pool(connections) {}

  /// The server is asked once. Lives as long as this object.
  const TargetSettings& settings(Connection& connection);

  Pool& pool;
  std::atomic<bool> journalSeen{false};

 private:
  std::mutex mutex_;
  std::optional<TargetSettings> settings_;
};

}  // namespace waybill::mariadb
