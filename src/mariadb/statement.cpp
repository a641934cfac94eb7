#include "mariadb/statement.h"

#include <errmsg.h>

#include "core/numbers.h"
#include "mariadb/read_ahead.h"

namespace waybill::mariadb {
namespace {

constexpr char kRowMark = '\x00';
constexpr char kEndMark = '\xFE';
constexpr size_t kEndPacketSize = 5;
/// In NET::error. The library's error number calls this a lost connection.
constexpr unsigned char kNoRoomForPacket = 1;
/// Some releases of the library fail to send two commands that together just exceed its buffer of 8 KiB.
constexpr size_t kLargestDirectBytes = 4096;
/// Its type, and its length or a number.
constexpr size_t kBytesPerParameter = 12;

MYSQL_BIND bindingOf(const Parameter& parameter) {
  MYSQL_BIND binding{.buffer_type = MYSQL_TYPE_NULL};
  if (const auto* number = std::get_if<int64_t>(&parameter)) {
    binding.buffer_type = MYSQL_TYPE_LONGLONG;
    binding.buffer = const_cast<int64_t*>(number);
  } else if (const auto* text = std::get_if<std::string>(&parameter)) {
    binding.buffer_type = MYSQL_TYPE_STRING;
    binding.buffer = const_cast<char*>(text->data());
    binding.buffer_length = text->size();
  }
  return binding;
}

}  // namespace

Statement::Statement(Wire& wire) : wire_(wire) {
  wire.checkReady();
  statement_.reset(mysql_stmt_init(wire.handle()));
  if (!statement_) throw std::bad_alloc();
}

Statement::Statement(Wire& wire, std::string_view sql) : Statement(wire) {
  prepare(sql);
}

Statement::Statement(Wire& wire, std::string_view sql, const Parameters& parameters) : Statement(wire) {
  std::vector<MYSQL_BIND> bindings;
  bindings.reserve(parameters.size());
  size_t size = sql.size();
  for (const Parameter& parameter : parameters)
    size += kBytesPerParameter + bindings.emplace_back(bindingOf(parameter)).buffer_length;
  const auto count = static_cast<unsigned>(bindings.size());
  // With this, the library refuses a statement that has another number of `?`.
  if (mysql_stmt_attr_set(statement_.get(), STMT_ATTR_PREBIND_PARAMS, &count) != 0 ||
      mysql_stmt_bind_param(statement_.get(), bindings.data()) != 0)
    fail();
  if (size <= kLargestDirectBytes) {
    noteExecution(wire.handle(), mariadb_stmt_execute_direct(statement_.get(), sql.data(), sql.size()));
  } else {
    prepare(sql);
    execute();
  }
}

void Statement::prepare(std::string_view sql) {
  if (mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()) != 0) fail();
}

Statement::~Statement() {
  MYSQL* const mysql = wire_.handle();
  if (!rowsPending_) return;
  wire_.abandon();
  mysql->status = MYSQL_STATUS_READY;
  statement_->state = MYSQL_STMT_FETCH_DONE;
}

void Statement::fail() {
  wire_.fail(mysql_stmt_errno(statement_.get()), mysql_stmt_error(statement_.get()));
}

void Statement::execute() {
  MYSQL* const mysql = wire_.handle();
  noteExecution(mysql, mysql_stmt_execute(statement_.get()));
}

void Statement::noteExecution(MYSQL* mysql, int result) {
  rowsPending_ = mysql->status != MYSQL_STATUS_READY;
  if (result != 0) fail();
  if (!rowsPending_) outcome_ = {mysql_stmt_affected_rows(statement_.get()), mysql_warning_count(mysql)};
}

std::vector<TextRow> Statement::textRows() {
  std::vector<TextRow> rows;
  if (!rowsPending_) return rows;
  // The library formats a float to fit the room that it has, so there must be enough for any.
  constexpr size_t kRoom = 400;
  struct Cell {
    char text[kRoom];
    unsigned long size;
    my_bool isNull;
  };
  std::vector<Cell> cells(fields().size());
  std::vector<MYSQL_BIND> bindings;
  bindings.reserve(cells.size());
  for (Cell& cell : cells) {
    bindings.push_back({.length = &cell.size,
                        .is_null = &cell.isNull,
                        .buffer = cell.text,
                        .buffer_length = kRoom,
                        .buffer_type = MYSQL_TYPE_STRING});
  }
  MYSQL* const mysql = wire_.handle();
  if (mysql_stmt_bind_result(statement_.get(), bindings.data()) != 0) fail();
  const bool failed = mysql_stmt_store_result(statement_.get()) != 0;
  rowsPending_ = false;
  if (failed) fail();
  for (int status = 0; (status = mysql_stmt_fetch(statement_.get())) != MYSQL_NO_DATA;) {
    if (status == 1) fail();
    TextRow& row = rows.emplace_back();
    for (unsigned i = 0; i < cells.size(); ++i) {
      std::optional<std::string> value;
      if (cells[i].isNull == 0) {
        value.emplace(cells[i].text, std::min<size_t>(cells[i].size, kRoom)).resize(cells[i].size);
        MYSQL_BIND whole{
            .buffer = value->data(), .buffer_length = value->size(), .buffer_type = MYSQL_TYPE_STRING};
        if (value->size() >= kRoom && mysql_stmt_fetch_column(statement_.get(), &whole, i, 0) != 0) fail();
      }
      row.add(fields()[i].name, std::move(value));
    }
  }
  outcome_ = {rows.size(), mysql_warning_count(mysql)};
  return rows;
}

std::optional<std::string_view> Statement::nextPacket() {
  if (!rowsPending_) return std::nullopt;
  MYSQL* const mysql = wire_.handle();
  if (const std::string_view row = takeArrivedRow(*mysql); !row.empty()) [[likely]] {
    ++outcome_.rows;
    return row;
  }
  const unsigned long size = mysql_net_read_packet(mysql);
  const auto* const packet = reinterpret_cast<const char*>(mysql->net.read_pos);
  if (size != packet_error && packet[0] == kRowMark) [[likely]] {
    ++outcome_.rows;
    return std::string_view(packet, size);
  }
  // The library has not seen these packets, so it must be told that the result is over.
  rowsPending_ = false;
  mysql->status = MYSQL_STATUS_READY;
  statement_->state = MYSQL_STMT_FETCH_DONE;
  if (size == packet_error && mysql->net.error == kNoRoomForPacket)
    wire_.fail(CR_NET_PACKET_TOO_LARGE, "a row is too large");
  if (size == packet_error) wire_.fail();
  if (size != kEndPacketSize || packet[0] != kEndMark)
    wire_.fail(CR_MALFORMED_PACKET,
               "the server sent something that is neither a row nor the end of a result");
  outcome_.warnings = loadUnaligned<uint16_t>(packet + 1);
  mysql->server_status = loadUnaligned<uint16_t>(packet + 3);
  return std::nullopt;
}

}  // namespace waybill::mariadb
