#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "mariadb/binlog/rows_decoder.h"
#include "mariadb/changes/server_log.h"
#include "ports/change_source.h"

namespace waybill::mariadb {

/// The table of one cursor, while the log is read.
struct ReadTable {
  Cursor cursor;
  binlog::LogPoint start;                        ///< Of the cursor's position.
  std::optional<binlog::Definition> definition;  ///< Unset if the table is gone.
  bool reached = false;                          ///< The reader is at the cursor, or beyond.
  bool halted = false;                           ///< An event ends its part in this batch.

  bool takesRows() const { return reached && !halted && definition; }
};

/// Decodes the rows events of the tables that take rows, and gives them to a listener.
class RowRouter {
 public:
  /// `log` must outlive it, and `tables` too, by cursor and with their definitions unchanged.
  RowRouter(const ServerLog& log, std::span<const ReadTable> tables, uint64_t maxBytes, bool spells);

  /// It must last until `flush`.
  void setListener(ChangeListener& listener) { listener_ = &listener; }
  /// The cursor of that table, if it has one.
  std::optional<size_t> find(const TableName& table) const;

  /// The next events are those of a transaction that commits there.
  void beginTransaction(binlog::Place place, const binlog::Gtid& gtid);
  void map(const binlog::Event& map);
  /// Returns how many rows it took.
  size_t add(const binlog::Event& rows);
  void flush();

  /// As ChangeSource::spell.
  void spell(UInt128 version, EventPlace& place) const;

 private:
  struct Route {
    std::unique_ptr<binlog::RowsDecoder> decoder;
    UInt128 version = 0;  ///< The last that was given.
    /// The transactions of the rows that wait in the decoder, by the version before their first.
    std::vector<std::pair<UInt128, binlog::Gtid>> gtids;
  };
  struct Mapped {
    std::string name;  ///< Empty until a table map has had the id.
    std::optional<size_t> cursor;
  };

  std::pair<std::string, std::string> keyOf(const TableName& table) const;
  Mapped& mappedFor(const binlog::Event& mapOrRows);
  void plan(size_t cursor, const binlog::Event& map);

  const ServerLog& log_;
  std::span<const ReadTable> tables_;
  size_t bytesPerTable_;
  bool spells_;
  bool foldsNames_;
  ChangeListener* listener_ = nullptr;
  std::map<std::pair<std::string, std::string>, size_t> cursors_;
  std::map<std::string, Charset> charsets_;
  std::vector<Route> routes_;
  std::unordered_map<uint64_t, Mapped> mapped_;
  std::pair<const uint64_t, Mapped>* lastMapped_ = nullptr;
  UInt128 firstVersion_ = 0;
  binlog::Gtid gtid_;
  const Route* emitting_ = nullptr;
};

}  // namespace waybill::mariadb
