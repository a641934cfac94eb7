#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "clickhouse/http_client.h"
#include "clickhouse/profile.h"
#include "core/idle_pool.h"
#include "core/text_row.h"

namespace waybill::clickhouse {

/// The connections to one server, and what need be asked of it only once. Thread-safe.
class ClientPool {
 public:
  struct Return {
    ClientPool* pool = nullptr;
    void operator()(HttpClient* client) const;
  };
  /// Goes back to the pool, which must outlive it, and then forgets the settings that it was given.
  using Loan = std::unique_ptr<HttpClient, Return>;

  explicit ClientPool(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }
  Loan borrow();
  const Profile& profile(const Cancellation& cancellation);

 private:
  const Endpoint endpoint_;
  IdlePool<HttpClient> idle_;
  std::mutex mutex_;
  std::optional<Profile> profile_;
};

/// A connection to a target, under settings that make writes exact and answers whole whatever the user's
/// profile says. Cheap to make, and still usable after an exception. One thread.
///
/// Those of a query's own settings that the server lacks, or that the user may not change, are left out.
class Link {
 public:
  /// Sends nothing until it is used. `cancellation` must outlive its use.
  Link(ClientPool& pool, const Cancellation& cancellation) : pool_(pool), cancellation_(&cancellation) {}

  ClientPool& pool() const { return pool_; }
  const Cancellation& cancellation() const { return *cancellation_; }
  void setCancellation(const Cancellation& cancellation) { cancellation_ = &cancellation; }
  const Profile& profile() { return pool_.profile(*cancellation_); }
  HttpClient& client();

  /// A small answer, with values of any type as their text. The SQL has no FORMAT.
  std::vector<TextRow> query(Query query);
  /// Throws unless the answer is one row.
  TextRow queryRow(Query query);
  /// An answer of any size, as it arrives.
  std::unique_ptr<ByteStream> stream(Query query);
  /// Runs a statement to its end, and gives the number of rows that it wrote. `data` follows the FORMAT
  /// of an INSERT. It is never sent twice: after a Transient error it may have run, or be running still.
  uint64_t execute(Query statement, std::span<const std::string_view> data = {});

 private:
  Query permitted(Query query);

  ClientPool& pool_;
  const Cancellation* cancellation_;
  ClientPool::Loan client_;
};

}  // namespace waybill::clickhouse
