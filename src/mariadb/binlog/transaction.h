#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mariadb/binlog/event_reader.h"

namespace waybill::mariadb::binlog {

/// The table maps, rows, statements and their variables that share a GTID. It holds them while they are
/// small, and else knows where to read them again.
class Transaction {
 public:
  enum class Kind {
    Whole,
    Prepared,    ///< The events of an XA transaction, whose outcome comes under a later GTID.
    Committed,   ///< That outcome, without events.
    RolledBack,  ///< Likewise.
  };
  /// An undone event was rolled back. The log keeps those if a table without transactions was written too.
  using Visit = std::function<void(const Event& event, bool undone)>;

  Kind kind = Kind::Whole;
  Gtid gtid;
  Place start;
  uint32_t timestamp = 0;
  std::string xid;
  bool hasRows = false;
  bool hasStatements = false;

  void forEach(const OpenDump& open, const Visit& visit) const;

  bool isHeld() const { return held_; }
  size_t heldBytes() const { return events_.size(); }
  /// Of one that is not held: the `nameOfMap` of its table maps.
  const std::set<std::string, std::less<>>& tables() const { return tables_; }
  /// Frees its events.
  void release();

 private:
  friend class TransactionReader;

  std::string file_;
  uint64_t count_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> undone_;  ///< Rising ranges of events, without their ends.
  bool held_ = true;
  std::string events_;  ///< Each after its size.
  std::set<std::string, std::less<>> tables_;
};

/// Reads the log a whole transaction at a time.
class TransactionReader {
 public:
  enum class Step {
    Transaction,
    Moved,     ///< Past something that changes no table.
    Idle,      ///< The server had nothing more at some moment.
    Incident,  ///< The server says that changes are missing here.
  };

  /// `gtids` are those before the offset. A file's start tells them itself.
  TransactionReader(const OpenDump& open, const std::string& file, uint64_t offset, GtidState gtids);

  /// Holds a transaction of up to `maxHeldBytes`. After a failure, only `point` may be called.
  Step next(size_t maxHeldBytes);

  /// After the last step.
  const LogPoint& point() const { return point_; }
  /// That of the last step.
  const Transaction& transaction() const { return transaction_; }
  /// Right before that.
  LogPoint pointBefore() const { return {point_.file, transaction_.start, gtidsBefore_}; }

 private:
  void enterFile(GtidState gtids);
  void begin(const Event& gtid);
  bool readToEnd(size_t maxHeldBytes);
  bool takeQuery(const Event& event, size_t maxHeldBytes);
  void keep(const Event& event, size_t maxHeldBytes);
  void undoFrom(uint64_t first);
  [[noreturn]] void refuseEvent(const Event& event) const;

  EventReader events_;
  LogPoint point_;
  GtidState gtidsBefore_;
  Transaction transaction_;
  bool standalone_ = false;  ///< The transaction ends with its first statement.
  bool ineffective_ = false;
  std::vector<std::pair<std::string, uint64_t>> savepoints_;
};

}  // namespace waybill::mariadb::binlog
