#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

/// A name that one process at a time can hold on a server. It is the id of a query that sleeps until its
/// connection ends, so a killed process loses it at once. It can also be lost unnoticed: use it to keep
/// processes out of each other's way, and never to keep data safe.
class ServerLock {
 public:
  /// Null if another has held it for all of `wait`. It lasts until it is destroyed, and at most `longest`.
  static std::unique_ptr<ServerLock> acquire(Link& link, const std::string& name,
                                             std::chrono::milliseconds wait, std::chrono::seconds longest);
  /// Whether someone holds it for all of `wait`.
  static bool isHeld(Link& link, const std::string& name, std::chrono::milliseconds wait);

  /// Holds nothing; use `acquire`.
  explicit ServerLock(ClientPool& pool) : link_(pool, release_) {}
  ~ServerLock() { release_.request(); }
  ServerLock(const ServerLock&) = delete;
  ServerLock& operator=(const ServerLock&) = delete;

 private:
  void start(const std::string& name, std::chrono::seconds longest, const Cancellation& cancellation);

  Cancellation release_;
  Link link_;
  std::future<std::unique_ptr<ByteStream>> request_;
  std::unique_ptr<ByteStream> reply_;
};

}  // namespace waybill::clickhouse
