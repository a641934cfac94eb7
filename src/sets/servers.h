#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "load/load_job.h"
#include "ports/server.h"

namespace waybill::sets {

/// The servers of one command, so that its tables share connections. Thread-safe.
class Servers {
 public:
  using Factory = std::function<std::unique_ptr<Server>(const Endpoint&)>;

  explicit Servers(Factory factory) : factory_(std::move(factory)) {}

  /// The same object for endpoints that are equal in every respect. It lives as long as this does.
  Server& at(const Endpoint& endpoint);
  /// The name with its schema. Asks the server for its default schema once, if it is needed.
  TableName resolve(const Endpoint& endpoint, TableName table, const Cancellation& cancellation);

 private:
  struct Entry {
    Endpoint endpoint;
    std::unique_ptr<Server> server;
    std::string defaultSchema;
  };

  Entry& entryOf(const Endpoint& endpoint);

  const Factory factory_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// Equal for endpoints on which a table's name with its schema means the same table, as far as their
/// addresses show it.
std::string placeOf(const Endpoint& endpoint);

/// Equal for names that the database may take for the same table.
std::string comparableName(Database kind, const TableName& table);

/// Throws ErrorKind::Usage if the job's source table is its target. Asks no server unless it may be.
void refuseCopyOntoItself(const LoadJob& job, Servers& servers, const Cancellation& cancellation);

}  // namespace waybill::sets
