#pragma once

#include <future>
#include <utility>

#include "clickhouse/link.h"

namespace waybill::clickhouse {

/// Starts `work(Link&)` on another connection, so that requests which do not depend on each other share a
/// round trip. Destroying the future waits for the work, and discards its failure.
template <class Work>
[[nodiscard]] auto alongside(const Link& link, Work work) {
  return std::async(std::launch::async,
                    [&pool = link.pool(), &cancellation = link.cancellation(), work = std::move(work)] {
                      Link other(pool, cancellation);
                      return work(other);
                    });
}

}  // namespace waybill::clickhouse
