#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/cancellation.h"
#include "core/error.h"
#include "core/time_grid.h"
#include "ports/table_design.h"

namespace waybill {

struct SourceColumn {
  std::string name;
  std::string declaredType;        ///< As the database spells it, in full.
  std::optional<ColumnType> type;  ///< Unset if the source cannot read it.
  bool nested = false;             ///< Arrives as JSON text, which the user must ask for.
  bool onRequest = false;          ///< Left out by `SELECT *`, and so by us unless something names it.
};

struct SourceTable {
  std::string name;  ///< For messages.
  std::string serverVersion;
  std::vector<SourceColumn> columns;
  /// By the source's column names. All but the key is for a target in the same kind of database.
  TableDesign design;
  std::vector<std::string> notes;  ///< For the plan: how it is read, and which columns come as text.
  bool needsRereading = false;     ///< Only under SourceOptions::rereads.
  uint64_t estimatedRows = 0;      ///< A guess for sizing the work, if the catalog has one.
};

struct ReadRequest {
  std::vector<size_t> columns;  ///< Positions in SourceTable::columns.
  std::optional<size_t> windowColumn;
  TickRange window;
  uint64_t maxBlockBytes = 0;   ///< The most source data to hold at once, over all connections.
  uint32_t maxConnections = 1;  ///< More than one only where that cannot miss or double a row.
};

/// One consistent read. Destroying it before its end stops the query on the server.
class BatchStream {
 public:
  virtual ~BatchStream() = default;
  /// The batch lives until the next call. Null only once the source is known to have sent everything,
  /// from the same table that was admitted; any doubt is an exception.
  virtual const Batch* next() = 0;
  /// Call often while not calling `next`, or the server may take us for dead.
  virtual void keepAlive() = 0;
  /// What the source counted, apart from the read and close to it in time. Unset if that is not cheap.
  virtual std::optional<uint64_t> countedRows() const = 0;
};

/// A table or query to read. Used by one thread.
class TableSource {
 public:
  virtual ~TableSource() = default;
  /// Reads catalogs only, and adds every reason not to trust a read. Nothing if the columns are unknown.
  virtual std::optional<SourceTable> admit(Problems& problems) = 0;
  /// Follows a clean `admit`. The source and `cancellation` must outlive the stream.
  virtual std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) = 0;
};

}  // namespace waybill
