#pragma once

#include <memory>
#include <optional>

#include "mariadb/changes/server_log.h"
#include "mariadb/statements/log_ahead.h"

namespace waybill::mariadb {

/// Reads over a connection of its own. The arguments must outlive it.
std::unique_ptr<LogAhead> lookAheadOf(const ServerLog& log,
                                      const std::optional<binlog::TransactionReader>& reader);

}  // namespace waybill::mariadb
