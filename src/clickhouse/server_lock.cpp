#include "clickhouse/server_lock.h"

#include <fmt/core.h>

namespace waybill::clickhouse {
namespace {

using std::chrono::milliseconds;

constexpr int kIdInUse = 216;
/// The server notices a closed connection between two naps.
constexpr int kNapsPerSecond = 20;
constexpr milliseconds kRetryPause{1000 / kNapsPerSecond};
/// A refusal comes at once, whereas a proxy may hold back the start of a reply that does not end.
constexpr milliseconds kRefusalWait{2000};

/// Calls `useId` until the server lets it, or `wait` is over.
template <class UseId>
bool whenFree(milliseconds wait, const Cancellation& cancellation, UseId useId) {
  for (const Cancellation patience(wait);; cancellation.sleepFor(kRetryPause)) {
    const bool isLastTry = patience.requested();
    try {
      useId();
      return true;
    } catch (const ServerError& error) {
      if (error.code() != kIdInUse) throw;
    }
    if (isLastTry) return false;
  }
}

}  // namespace

void ServerLock::start(const std::string& name, std::chrono::seconds longest,
                       const Cancellation& cancellation) {
  const Query query{.sql = fmt::format("SELECT 0 UNION ALL SELECT sleep({}) FROM numbers({}) FORMAT TSV",
                                       1.0 / kNapsPerSecond, longest.count() * kNapsPerSecond),
                    .id = name,
                    .settings = {{"readonly", "2"},
                                 {"cancel_http_readonly_queries_on_client_close", "1"},
                                 {"replace_running_query", "0"},
                                 {"max_block_size", "1"},
                                 {"max_execution_time", "0"},
                                 {"max_estimated_execution_time", "0"},
                                 {"max_rows_to_read", "0"},
                                 {"min_execution_speed", "0"},
                                 // A query of a higher priority would pause others for as long as it runs.
                                 {"priority", "0"},
                                 {"enable_http_compression", "0"},
                                 {"http_wait_end_of_query", "0"},
                                 {"http_response_buffer_size", "0"},
                                 {"output_format_parallel_formatting", "0"}}};
  request_ = std::async(std::launch::async, [this, query] { return link_.stream(query); });
  for (const Cancellation patience(kRefusalWait); !patience.requested(); cancellation.check()) {
    if (request_.wait_for(Cancellation::kPollInterval) != std::future_status::ready) continue;
    reply_ = request_.get();
    return;
  }
}

std::unique_ptr<ServerLock> ServerLock::acquire(Link& link, const std::string& name, milliseconds wait,
                                                std::chrono::seconds longest) {
  auto lock = std::make_unique<ServerLock>(link.pool());
  if (!whenFree(wait, link.cancellation(), [&] { lock->start(name, longest, link.cancellation()); }))
    return nullptr;
  return lock;
}

bool ServerLock::isHeld(Link& link, const std::string& name, milliseconds wait) {
  return !whenFree(wait, link.cancellation(), [&] {
    link.query({.sql = "SELECT 1", .id = name, .settings = {{"replace_running_query", "0"}}});
  });
}

}  // namespace waybill::clickhouse
