#include "mariadb/binlog/transaction.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "mariadb/binlog/query.h"
#include "mariadb/binlog/table_map.h"

namespace waybill::mariadb::binlog {
namespace {

constexpr uint64_t kStandalone = 1;
constexpr uint64_t kHasCommitId = 2;
constexpr uint64_t kPreparedXa = 64;
constexpr uint64_t kCompletedXa = 128;
/// Under `binlog_alter_two_phase`, an ALTER is also logged as it starts, and if it fails.
constexpr uint64_t kStartedOrFailedAlter = 2 | 8;
constexpr uint64_t kGtidCountMask = (1 << 28) - 1;

constexpr std::string_view kSavepoint = "SAVEPOINT ";
constexpr std::string_view kRollbackTo = "ROLLBACK TO ";

enum class Role { Rows, Context, Query, End, Nothing, Unknown };

Role roleOf(EventType type) {
  switch (type) {
    case EventType::WriteRows:
    case EventType::UpdateRows:
    case EventType::DeleteRows:
    case EventType::CompressedWriteRows:
    case EventType::CompressedUpdateRows:
    case EventType::CompressedDeleteRows: return Role::Rows;
    case EventType::TableMap:
    case EventType::IntVar:
    case EventType::Rand:
    case EventType::UserVar: return Role::Context;
    case EventType::Query:
    case EventType::CompressedQuery:
    case EventType::ExecuteLoadQuery: return Role::Query;
    case EventType::Xid:
    case EventType::XaPrepare: return Role::End;
    case EventType::Heartbeat:
    case EventType::AnnotateRows:
    case EventType::BeginLoadQuery:
    case EventType::AppendBlock:
    case EventType::DeleteFile: return Role::Nothing;
    default: return Role::Unknown;
  }
}

/// The server writes these itself, always in this spelling.
bool controlsTransaction(std::string_view sql) {
  return sql == "BEGIN" || sql == "COMMIT" || sql == "ROLLBACK" || sql.starts_with("XA ") ||
         sql.starts_with(kSavepoint) || sql.starts_with(kRollbackTo);
}

/// How a name is quoted depends on settings, which a transaction can change.
std::string savepointName(std::string_view quoted) {
  const char quote = quoted.empty() ? '\0' : quoted[0];
  if (quote != '`' && quote != '"') return foldCase(quoted);
  std::string name;
  for (size_t at = 1; at + 1 < quoted.size(); at += quoted[at] == quote ? 2 : 1) name += quoted[at];
  return foldCase(name);
}

/// Within a domain, the latest comes last.
GtidState stateOfList(const Event& event) {
  Bytes body = event.body();
  GtidState state;
  for (uint64_t count = body.number(4) & kGtidCountMask; count > 0; --count) {
    state.advance(
        {static_cast<uint32_t>(body.number(4)), static_cast<uint32_t>(body.number(4)), body.number(8)});
  }
  return state;
}

Event takeHeld(Bytes& held) {
  return {held.take(held.number(sizeof(uint32_t)))};
}

Event nextKept(EventReader& reader) {
  while (true) {
    const Event event = reader.next();
    const Role role = roleOf(event.type());
    if (role == Role::End || role == Role::Unknown) refuseLog("a transaction that changed while it was read");
    if (role != Role::Nothing && (role != Role::Query || !controlsTransaction(Query(event).sql)))
      return event;
  }
}

}  // namespace

void Transaction::forEach(const OpenDump& open, const Visit& visit) const {
  const auto visitAll = [&](auto next) {
    auto range = undone_.begin();
    for (uint64_t index = 0; index < count_; ++index) {
      while (range != undone_.end() && index >= range->second) ++range;
      visit(next(), range != undone_.end() && index >= range->first);
    }
  };
  if (held_) return visitAll([held = Bytes(events_)]() mutable { return takeHeld(held); });
  EventReader reader(open, file_, start.offset);
  const Event first = reader.next();
  if (first.type() != EventType::Gtid || first.body().number(8) != gtid.sequence)
    refuseLog(fmt::format("lost transaction {} while it was read", gtid.text()));
  visitAll([&] { return nextKept(reader); });
}

void Transaction::release() {
  for (Bytes held(events_); !held.rest().empty();) {
    const Event event = takeHeld(held);
    if (event.type() == EventType::TableMap) tables_.emplace(nameOfMap(event));
  }
  std::string().swap(events_);
  held_ = false;
}

TransactionReader::TransactionReader(const OpenDump& open, const std::string& file, uint64_t offset,
                                     GtidState gtids)
    : events_(open, file, offset), point_{events_.file(), placeIn(file, offset), std::move(gtids)} {}

TransactionReader::Step TransactionReader::next(size_t maxHeldBytes) {
  while (true) {
    const Event event = events_.next();
    Step step = Step::Moved;
    switch (event.type()) {
      case EventType::Gtid:
        begin(event);
        if (!readToEnd(maxHeldBytes)) continue;
        gtidsBefore_ = point_.gtids;
        point_.gtids.advance(transaction_.gtid);
        if (!ineffective_) step = Step::Transaction;
        break;
      case EventType::GtidList: enterFile(stateOfList(event)); break;
      case EventType::BinlogCheckpoint: break;
      case EventType::Incident: step = Step::Incident; break;
      case EventType::Heartbeat: return Step::Idle;
      case EventType::FormatDescription:
      case EventType::Stop: continue;
      default: refuseEvent(event);
    }
    point_.place = events_.place();
    return step;
  }
}

void TransactionReader::enterFile(GtidState gtids) {
  const Place place = events_.place();
  const bool isFirst = place.file == point_.place.file && point_.place.offset == kFirstEventOffset;
  // FLUSH BINARY LOGS can make the server forget a domain.
  const bool follows = place.file == point_.place.file + 1
                           ? point_.gtids.includes(gtids)
                           : place.file > point_.place.file && gtids == point_.gtids;
  if (!isFirst && !follows) {
    refuseLog(fmt::format("a gap between GTID {} and the start of {}, so it was reset or has lost a file",
                          point_.gtids.text(), events_.file().name));
  }
  point_.file = events_.file();
  point_.gtids = std::move(gtids);
}

void TransactionReader::begin(const Event& gtid) {
  Transaction& next = transaction_;
  Bytes body = gtid.body();
  next.gtid.sequence = body.number(8);
  next.gtid.domain = body.number(4);
  next.gtid.server = gtid.server();
  const uint64_t flags = body.number(1);
  if ((flags & kHasCommitId) != 0) body.take(8);
  next.kind = Transaction::Kind::Whole;
  if ((flags & (kPreparedXa | kCompletedXa)) != 0) {
    Bytes sizes = body;
    sizes.take(4);  // The format.
    next.xid = body.take(6 + sizes.number(1) + sizes.number(1));
    next.kind = (flags & kPreparedXa) != 0 ? Transaction::Kind::Prepared : Transaction::Kind::RolledBack;
  }
  ineffective_ = !body.rest().empty() && (body.number(1) & kStartedOrFailedAlter) != 0;
  standalone_ = (flags & kStandalone) != 0;
  savepoints_.clear();

  if (next.start.file != events_.place().file) next.file_ = events_.file().name;
  next.start = {events_.place().file, events_.place().offset - gtid.storedSize()};
  next.timestamp = gtid.timestamp();
  next.hasRows = next.hasStatements = false;
  next.count_ = 0;
  next.undone_.clear();
  next.events_.clear();
  if (!std::exchange(next.held_, true)) next.tables_.clear();
}

/// False if its file ends first. The server crashed then, and rolled it back.
bool TransactionReader::readToEnd(size_t maxHeldBytes) {
  while (true) {
    const Event event = events_.next();
    switch (roleOf(event.type())) {
      case Role::Rows: transaction_.hasRows = true; [[fallthrough]];
      case Role::Context: keep(event, maxHeldBytes); break;
      case Role::Query:
        if (takeQuery(event, maxHeldBytes)) return true;
        break;
      case Role::End: return true;
      case Role::Nothing: break;
      case Role::Unknown:
        if (event.type() == EventType::FormatDescription) return false;
        refuseEvent(event);
    }
  }
}

/// True if it ends the transaction.
bool TransactionReader::takeQuery(const Event& event, size_t maxHeldBytes) {
  const Query query(event);
  const std::string_view sql = query.sql;
  if (!controlsTransaction(sql)) {
    transaction_.hasStatements = true;
    keep(event, maxHeldBytes);
  } else if (sql.starts_with(kSavepoint)) {
    savepoints_.emplace_back(savepointName(sql.substr(kSavepoint.size())), transaction_.count_);
  } else if (sql.starts_with(kRollbackTo)) {
    const std::string name = savepointName(sql.substr(kRollbackTo.size()));
    while (!savepoints_.empty() && savepoints_.back().first != name) savepoints_.pop_back();
    if (savepoints_.empty())
      refuseLog(
          fmt::format("a rollback to an unknown savepoint in transaction {}", transaction_.gtid.text()));
    undoFrom(savepoints_.back().second);
  } else if (sql == "ROLLBACK") {
    undoFrom(0);
    return true;
  } else if (sql.starts_with("XA COMMIT") && transaction_.kind == Transaction::Kind::RolledBack) {
    transaction_.kind = Transaction::Kind::Committed;
  }
  return standalone_ || sql == "COMMIT" || sql.starts_with("XA COMMIT") || sql.starts_with("XA ROLLBACK");
}

void TransactionReader::keep(const Event& event, size_t maxHeldBytes) {
  Transaction& open = transaction_;
  ++open.count_;
  if (open.held_ && open.events_.size() + event.bytes.size() > maxHeldBytes) open.release();
  if (open.held_) {
    const auto size = static_cast<uint32_t>(event.bytes.size());
    open.events_.append(reinterpret_cast<const char*>(&size), sizeof size).append(event.bytes);
  } else if (event.type() == EventType::TableMap && !open.tables_.contains(nameOfMap(event))) {
    open.tables_.emplace(nameOfMap(event));
  }
}

void TransactionReader::undoFrom(uint64_t first) {
  auto& undone = transaction_.undone_;
  while (!undone.empty() && undone.back().first >= first) undone.pop_back();
  undone.emplace_back(first, transaction_.count_);
}

void TransactionReader::refuseEvent(const Event& event) const {
  refuseLog(fmt::format("an event of type {}, which this waybill does not know there, in {} before offset {}",
                        static_cast<int>(event.type()), events_.file().name, events_.place().offset));
}

}  // namespace waybill::mariadb::binlog
