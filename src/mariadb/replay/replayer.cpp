#include "mariadb/replay/replayer.h"

#include <algorithm>
#include <set>

#include "core/unicode.h"
#include "mariadb/charset.h"
#include "mariadb/replay/statement_queue.h"
#include "mariadb/sql.h"

namespace waybill::mariadb {
namespace {

Mirror& mirrorOf(ChangeSink* sink) {
  return dynamic_cast<Mirror&>(*sink);
}

std::string textOf(const waybill::Statement& statement, std::span<ChangeSink* const> sinks) {
  std::string sql;
  for (const auto& [text, cursor] : statement.pieces) {
    sql += text;
    if (!cursor) continue;
    const TableName& table = mirrorOf(sinks[*cursor]).table();
    const std::string name = quoteTable(table);
    if (!statement.isUtf8 && !isAscii(name))
      refuseReplay(statement.position, "its character set may lack the name " + table.describe());
    if (!statement.aliases.empty() && std::ranges::count(statement.aliases, foldCase(table.name)) != 0)
      refuseReplay(statement.position, "it has an alias with the name of " + table.describe());
    sql += name;
  }
  return sql;
}

class MirrorReplayer : public Replayer {
 public:
  MirrorReplayer(Pool& pool, const Cancellation& cancellation)
      : queue_(std::make_shared<StatementQueue>(pool, cancellation)) {}

  void replay(const waybill::Statement& statement, std::span<ChangeSink* const> sinks) override {
    // A DELETE finds its aliases only if there is a default database, whichever that is.
    if (!std::exchange(hasDatabase_, true))
      queue_->link()->execute("USE " + quoteName(mirrorOf(sinks[statement.written.at(0)]).table().schema));
    for (const size_t cursor : statement.written) mirrorOf(sinks[cursor]).applyPending(queue_);
    for (const size_t cursor : statement.read) mirrorOf(sinks[cursor]).applyPending(queue_);
    for (const waybill::Statement::Premise& premise : statement.premises) {
      if (checked_.insert(premise.query).second &&
          queue_->link()->queryRow(premise.query).first() != premise.answer)
        refuseReplay(statement.position, premise.otherwise);
    }
    queue_->add(statement, textOf(statement, sinks));
  }

  void commit(std::span<ChangeSink* const> sinks,
              std::span<const std::optional<std::string>> checkpoints) override {
    for (size_t i = 0; i < sinks.size(); ++i) {
      if (checkpoints[i] && mirrorOf(sinks[i]).isInnoDb())
        mirrorOf(sinks[i]).writeCheckpoint(queue_, *checkpoints[i]);
    }
    queue_->link()->execute("COMMIT");
    queue_.reset();
    for (size_t i = 0; i < sinks.size(); ++i) {
      if (checkpoints[i] && !mirrorOf(sinks[i]).isInnoDb()) sinks[i]->commit(*checkpoints[i]);
    }
  }

 private:
  std::shared_ptr<StatementQueue> queue_;
  bool hasDatabase_ = false;
  std::set<std::string> checked_;
};

}  // namespace

std::unique_ptr<Replayer> makeReplayer(Pool& pool, const Cancellation& cancellation) {
  return std::make_unique<MirrorReplayer>(pool, cancellation);
}

}  // namespace waybill::mariadb
