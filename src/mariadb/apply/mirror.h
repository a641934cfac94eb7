#pragma once

#include "mariadb/link.h"
#include "ports/change_sink.h"

namespace waybill::mariadb {

/// Every ChangeSink of a MariaDB server is one. An open InnoDB mirror can also take part in a transaction of
/// the caller's, which begins and commits it. `commit` is these steps, on a link of the mirror's own.
///
/// Each step first takes the mirror's lock, which the link keeps until it is destroyed, and throws if another
/// has claimed the table. Each needs the session's usual settings (see Connection).
class Mirror : public ChangeSink {
 public:
  /// With its database, as statements must name it.
  virtual const TableName& table() const = 0;
  /// Applies what has been added since the last time, spilled or not. Call it before any other use of the
  /// table in the transaction, even if nothing was added.
  virtual void applyPending(Link& link) = 0;
  /// As `applyPending`, and then stores the checkpoint. It is the mirror's last step before the COMMIT.
  virtual void writeCheckpoint(Link& link, const std::string& checkpoint) = 0;
};

}  // namespace waybill::mariadb
