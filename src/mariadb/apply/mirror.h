#pragma once

#include <memory>

#include "mariadb/link.h"
#include "ports/change_sink.h"

namespace waybill::mariadb {

/// An open transaction in which several mirrors take part. Its owner commits it, and then destroys it.
class SharedTransaction {
 public:
  virtual ~SharedTransaction() = default;
  /// With all of the owner's statements sent, and the session's usual settings (see Connection).
  virtual Link& link() = 0;
};

/// Every ChangeSink of a MariaDB server is one. An open InnoDB mirror can join a transaction. From then on
/// that holds the mirror's lock, and `spill` goes through it too. Joining throws if another has claimed the
/// table.
class Mirror : public ChangeSink {
 public:
  /// With its database, as statements must name it.
  virtual const TableName& table() const = 0;
  virtual bool isInnoDb() const = 0;
  /// Whether rows have been added that it has not applied.
  virtual bool hasPending() const = 0;
  /// Joins, and applies what has been added since the last time. Call it before each other use of the table.
  /// If there is nothing to do, it does not ask for the link.
  virtual void applyPending(const std::shared_ptr<SharedTransaction>& transaction) = 0;
  /// As `applyPending`, and then stores the checkpoint. It is the mirror's last step before the COMMIT.
  virtual void writeCheckpoint(const std::shared_ptr<SharedTransaction>& transaction,
                               const std::string& checkpoint) = 0;
};

}  // namespace waybill::mariadb
