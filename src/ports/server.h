#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "ports/change_sink.h"
#include "ports/change_source.h"
#include "ports/generations.h"
#include "ports/table_source.h"

namespace waybill {

struct ServerIdentity {
  std::string version;  ///< With the product's name.
  bool encrypted = false;
};

struct SourceOptions {
  TableName table;
  std::string query;       ///< Read instead of the table, if not empty.
  bool final = false;      ///< ClickHouse: read the merged rows.
  bool wantsJson = false;  ///< Nested columns may be read, as JSON text.
  bool lock = false;       ///< Where there are no snapshots, keep writers out during the read.
  bool quiet = false;      ///< The user says that nothing writes to it, so reads need not share a snapshot.
  /// Where a read cannot be consistent, the caller believes it only if a second gives the same rows.
  bool rereads = false;
};

struct SinkOptions {
  TableName table;
  std::chrono::milliseconds lockTimeout{0};
  bool exclusiveWriter = false;                ///< The user says that only waybill writes to the table.
  std::optional<GenerationRules> generations;  ///< Only for a server that has `generations`.
};

struct ForeignKey {
  TableName from;
  TableName to;
};

/// One database, reached with one login. It connects only once it is used, and keeps idle connections for
/// its sources and sinks, which it must outlive. Each `cancellation` must outlive what it is given to.
/// Thread-safe.
class Server {
 public:
  virtual ~Server() = default;

  /// Logs in and runs a query.
  virtual ServerIdentity ping(const Cancellation& cancellation) = 0;
  /// The tables of `schema` (empty: the default one) that hold rows of their own, in order of name and
  /// with their schema: no views, and none of the server's or of waybill's.
  virtual std::vector<TableName> listTables(const std::string& schema, const Cancellation& cancellation) = 0;
  /// The enforced keys by which tables of `schema` refer to others, with the schemas of both.
  virtual std::vector<ForeignKey> listForeignKeys(const std::string& /*schema*/,
                                                  const Cancellation& /*cancellation*/) {
    return {};
  }
  virtual std::unique_ptr<TableSource> source(SourceOptions options, const Cancellation& cancellation) = 0;
  virtual std::unique_ptr<StagedSink> sink(SinkOptions options, const Cancellation& cancellation) = 0;

  // Each of these gives null if the database has none.

  virtual std::unique_ptr<Generations> generations(const TableName& /*table*/,
                                                   const Cancellation& /*cancellation*/) {
    return nullptr;
  }
  virtual std::unique_ptr<ChangeSource> changeSource(const ChangeSourceOptions& /*options*/,
                                                     const Cancellation& /*cancellation*/) {
    return nullptr;
  }
  virtual std::unique_ptr<OffsetStore> offsetStore(const OffsetOptions& /*options*/,
                                                   const Cancellation& /*cancellation*/) {
    return nullptr;
  }
  virtual std::unique_ptr<ChangeSink> changeSink(const ChangeSinkOptions& /*options*/,
                                                 const Cancellation& /*cancellation*/) {
    return nullptr;
  }
  virtual std::unique_ptr<Replayer> replayer(const Cancellation& /*cancellation*/) { return nullptr; }
  /// What the mirrors and logs in `schema` last stored. Their sinks tell whether it still holds.
  virtual std::vector<std::string> listCheckpoints(const std::string& /*schema*/,
                                                   const Cancellation& /*cancellation*/) {
    return {};
  }
};

}  // namespace waybill
