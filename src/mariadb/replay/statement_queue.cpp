#include "mariadb/replay/statement_queue.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text_list.h"
#include "mariadb/wire.h"

namespace waybill::mariadb {
namespace {

using Setting = waybill::Statement::Setting;

constexpr size_t kRequestBytes = 256 << 10;
/// The log does not say how many rows a statement goes through, so it gets the time for this many.
constexpr uint64_t kRowsOfStatement = 100'000'000;

/// Reads an answer to its end. A statement with RETURNING has rows.
bool discardRows(MYSQL* mysql) {
  if (mysql_field_count(mysql) != 0) mysql_free_result(mysql_use_result(mysql));
  return mysql_errno(mysql) == 0;
}

}  // namespace

void refuseReplay(const std::string& position, std::string_view reason) {
  throw Error(ErrorKind::Failed,
              fmt::format("the log has a statement instead of its rows in {}, which cannot be repeated: {}. "
                          "Set binlog_format = ROW on the source, then run again with --resnapshot",
                          position, reason));
}

StatementQueue::StatementQueue(Pool& pool, const Cancellation& cancellation)
    : link_(pool, pool.endpoint().timeout / 2, cancellation) {
  link_.closeAfterUse();
  Wire& wire = link_->wire();
  if (mysql_set_server_option(wire.handle(), MYSQL_OPTION_MULTI_STATEMENTS_ON) != 0) wire.fail();
  link_->execute("START TRANSACTION");
}

void StatementQueue::add(const waybill::Statement& statement, std::string_view sql) {
  position_ = statement.position;
  useSettings(statement.settings);
  std::string inputs;
  for (const std::string& input : statement.inputs) appendItem(inputs, input);
  push("SET " + inputs);
  push(sql);
  isUsual_ = false;
}

Link& StatementQueue::link() {
  if (!std::exchange(isUsual_, true)) {
    useSettings({});
    push("SET timestamp = DEFAULT, insert_id = 0");
    flush();
  }
  return link_;
}

void StatementQueue::useSettings(const std::vector<Setting>& settings) {
  std::string saves;
  for (const Setting& setting : settings) {
    if (settings_.try_emplace(setting.name).second)
      appendItem(saves, fmt::format("@waybill_usual_{0} = @@SESSION.{0}", setting.name));
  }
  if (!saves.empty()) push("SET " + saves);
  std::string changes;
  for (auto& [name, value] : settings_) {
    const auto wanted = std::ranges::find(settings, name, &Setting::name);
    const std::string_view next = wanted == settings.end() ? std::string_view() : wanted->value;
    if (next == value) continue;
    value = next;
    appendItem(changes, fmt::format("{} = {}", name, next.empty() ? "@waybill_usual_" + name : value));
  }
  if (!changes.empty()) push("SET " + changes);
}

void StatementQueue::push(std::string_view sql) {
  const uint64_t mostBytes = link_->facts().maxPacketBytes - 1;
  if (sql.size() >= mostBytes) refuseReplay(position_, "it is longer than the target's max_allowed_packet");
  if (request_.size() + sql.size() >= std::min<uint64_t>(kRequestBytes, mostBytes)) flush();
  appendItem(request_, sql, ";");
  positions_.push_back(position_);
}

/// The server reads each statement of a request only after it has run the one before, settings included.
void StatementQueue::flush() {
  if (positions_.empty()) return;
  link_.allow(link_.lockTimeout(), kRowsOfStatement);
  Wire& wire = link_->wire();
  wire.checkReady();
  MYSQL* const mysql = wire.handle();
  size_t done = 0;
  for (int status = mysql_real_query(mysql, request_.data(), request_.size());
       status == 0 && discardRows(mysql) && ++done < positions_.size();)
    status = mysql_next_result(mysql);
  try {
    if (done < positions_.size()) wire.fail();
  } catch (const ServerError& error) {
    // These quote no value, as most others do.
    if (error.kind() != ErrorKind::Failed || error.isDenial()) throw;
    refuseReplay(positions_[done], fmt::format("the target answered it with error {}", error.number()));
  }
  request_.clear();
  positions_.clear();
  link_.allow(link_.lockTimeout(), 0);
}

}  // namespace waybill::mariadb
