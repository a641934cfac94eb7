#include "mariadb/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/catalog.h"
#include "mariadb/columnstore_types.h"
#include "mariadb/result_columns.h"
#include "mariadb/row_reader.h"
#include "mariadb/snapshot.h"
#include "mariadb/source_engines.h"
#include "mariadb/sql.h"
#include "ports/threaded_read.h"

namespace waybill::mariadb {
namespace {

/// A batch, its last row and the library's copy of that.
constexpr uint64_t kBytesPerReader = uint64_t{2} << 20;

std::string both(std::string condition, std::string_view other) {
  appendItem(condition, other, " AND ");
  return condition;
}

class Source : public TableSource {
 public:
  Source(Pool& pool, SourceOptions options, const Cancellation& cancellation)
      : pool_(pool), options_(std::move(options)), cancellation_(cancellation) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    if (options_.final) problems.add("`final` is for a source in ClickHouse; remove it");
    const Lease session(pool_, cancellation_);
    try {
      if (isQuery()) {
        relation_ = asDerivedTable(options_.query);
        table_.columns = currentColumns(*session);
      } else if (!admitTable(*session, problems)) {
        return std::nullopt;
      }
      refuseMisreadFractions(*session, table_, relation_, problems);
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::Failed) throw;
      problems.add(fmt::format("source {} cannot be read: {}", name(), error.what()));
      return std::nullopt;
    }
    return SourceTable{.name = name(),
                       .serverVersion = session->facts().version,
                       .columns = columns(*session),
                       .design = design(),
                       .notes = notes(),
                       .estimatedRows = table_.estimatedRows};
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    Lease first(pool_, cancellation);
    const uint32_t wanted = readersWorthHaving(request);
    const std::optional<KeyRange> keys = wanted > 1 ? keyRange(*first) : std::nullopt;
    // A query's tables are not known, so it is the one statement that holds them.
    SnapshotSessions snapshot =
        beginSnapshot(std::move(first), isQuery() ? "(SELECT 1) AS nothing" : relation_);
    if (currentColumns(*snapshot[0]) != table_.columns)
      throw Error(ErrorKind::Transient,
                  fmt::format("source {} was altered or replaced during the load", name()));
    if (keys)
      (options_.quiet ? widenQuietSnapshot : widenSnapshotUnderLock)(snapshot, pool_, relation_, wanted,
                                                                     cancellation);

    const std::vector<std::string> conditions = conditionsOfParts(request, keys, snapshot.size());
    std::vector<PartReader> readers;
    readers.reserve(conditions.size());
    for (size_t part = 0; part < conditions.size(); ++part) {
      readers.emplace_back([this, session = std::make_shared<Lease>(std::move(snapshot[part])),
                            query = rowQuery(request, conditions[part], conditions.size())](
                               const EmitBatch& emit, const Cancellation& stop) {
        readPart(std::move(*session), query, emit, stop);
      });
    }
    return readOnThreads(std::move(readers), nullptr, std::nullopt, cancellation);
  }

 private:
  struct KeyRange {
    Int128 least;
    Int128 greatest;
  };

  bool isQuery() const { return !options_.query.empty(); }
  std::string name() const { return isQuery() ? "source.query" : options_.table.describe(); }

  std::vector<CatalogColumn> currentColumns(Connection& connection) const {
    return isQuery() ? describeSelect(connection, "SELECT * FROM " + relation_)
                     : readColumns(connection, table_.name);
  }

  /// False if the columns are not known.
  bool admitTable(Connection& connection, Problems& problems) {
    const Endpoint& endpoint = pool_.endpoint();
    std::optional<CatalogTable> found = findTable(connection, options_.table);
    if (!found) {
      problems.add(fmt::format("{} has no table or view {}, or user {} may not see it", endpoint.describe(),
                               name(), endpoint.user));
      return false;
    }
    table_ = std::move(*found);
    options_.table = table_.name;
    relation_ = quoteTable(table_.name);
    try {
      touchTable(connection, relation_);
    } catch (const ServerError& error) {
      if (!error.isDenial()) throw;
      problems.add(
          fmt::format("user {} may not read all columns of source {}: GRANT SELECT ON {}, or select the "
                      "permitted ones in `source.query` of a manifest",
                      endpoint.user, name(), relation_));
      return false;
    }
    if (!table_.isView && !options_.quiet && consistencyOf(table_.engine) == Consistency::Unknown) {
      problems.add(
          fmt::format("source {} has the engine {}, so one SELECT may miss or double rows that are being "
                      "written; if nothing writes to it, set `quiet: true` under `source` (or pass "
                      "--quiet-source)",
                      name(), table_.engine));
    }
    return true;
  }

  std::vector<SourceColumn> columns(Connection& connection) const {
    std::vector<SourceColumn> columns = sourceColumnsOf(connection, table_.columns, relation_);
    // So that a copy in ColumnStore needs no wider type.
    for (size_t i = 0; isColumnStore(table_.engine) && i < columns.size(); ++i) {
      const CatalogColumn& column = table_.columns[i];
      if (column.values && column.values->kind == Kind::Integer)
        columns[i].type = columnStoreValues(column.dataType.value(), *column.values);
    }
    return columns;
  }

  TableDesign design() const {
    return {.key = table_.primaryKey,
            .keyIsUnique = !table_.primaryKey.empty(),
            .engine = isColumnStore(table_.engine) ? table_.engine : ""};
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    if (consistencyOf(table_.engine) == Consistency::TableLock)
      notes.push_back(
          fmt::format("{} has no snapshots, so writers wait while the source is read", table_.engine));
    if (table_.systemVersioned)
      notes.emplace_back(
          "the source's current rows are read; for its history, use FOR SYSTEM_TIME in `source.query`");
    for (const CatalogColumn& column : table_.columns) {
      if (column.invisible) {
        notes.push_back(
            fmt::format("source column {} is invisible, so it is loaded only if the target has it or "
                        "`columns` names it",
                        column.name));
      }
    }
    return notes;
  }

  uint32_t readersWorthHaving(const ReadRequest& request) const {
    const bool mayShare = options_.quiet || (options_.lock && table_.engine == "InnoDB");
    if (!mayShare || table_.primaryKey.empty()) return 1;
    const CatalogColumn* const key = findNamed(table_.columns, table_.primaryKey[0], &CatalogColumn::name);
    if (key == nullptr || !key->dataType || key->dataType->family != Family::Integer) return 1;
    return readersFor(table_.estimatedRows,
                      std::min<uint64_t>(request.maxConnections, request.maxBlockBytes / kBytesPerReader));
  }

  /// Only decides where the table is split, so it need not be of the snapshot. Nothing if it is empty.
  std::optional<KeyRange> keyRange(Connection& connection) const {
    const TextRow row =
        connection.queryRow(fmt::format("SELECT MIN({0}) AS first_key, MAX({0}) AS last_key FROM {1}",
                                        quoteName(table_.primaryKey[0]), relation_));
    const std::optional<ParsedDecimal> least = parseDecimal(row.text("first_key"), 0, Rounding::Refuse);
    const std::optional<ParsedDecimal> greatest = parseDecimal(row.text("last_key"), 0, Rounding::Refuse);
    if (!least || !greatest) return std::nullopt;
    return KeyRange{least->unscaled, greatest->unscaled};
  }

  /// At most `most` conditions, of which each wanted row meets exactly one.
  std::vector<std::string> conditionsOfParts(const ReadRequest& request, const std::optional<KeyRange>& keys,
                                             size_t most) const {
    std::string whole;
    if (request.windowColumn) {
      const CatalogColumn& column = table_.columns.at(*request.windowColumn);
      whole = windowCondition(column.name, column.values.value(), request.window);
    }
    std::vector<std::string> conditions{whole};
    if (!keys) return conditions;
    const std::string key = quoteName(table_.primaryKey[0]);
    for (const Int128 bound : splitKeys(keys->least, keys->greatest, most)) {
      conditions.back() = both(conditions.back(), fmt::format("{} < {}", key, formatDecimal(bound, 0)));
      conditions.push_back(both(whole, fmt::format("{} >= {}", key, formatDecimal(bound, 0))));
    }
    return conditions;
  }

  RowQuery rowQuery(const ReadRequest& request, const std::string& condition, size_t parts) const {
    RowQuery query = selectionOf(table_.columns, request.columns, relation_);
    if (!condition.empty()) query.sql += " WHERE " + condition;
    query.maxRowBytes = std::max(request.maxBlockBytes / parts, kBytesPerReader);
    return query;
  }

  void readPart(Lease session, const RowQuery& query, const EmitBatch& emit,
                const Cancellation& cancellation) const {
    session->setCancellation(cancellation);
    try {
      const Outcome outcome = readRows(*session, query, emit);
      if (outcome.warnings > 0 && (isQuery() || table_.isView)) refuseWarnings(*session, outcome.warnings);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      throw Error(error.kind(), fmt::format("reading {}: {}", name(), error.what()));
    }
    session->execute("COMMIT");
  }

  /// A warning is all that the server says when it cuts a result or a value short.
  static void refuseWarnings(Connection& connection, uint32_t count) {
    const std::vector<TextRow> listed = connection.warnings();
    const auto warning =
        std::ranges::find_if(listed, [](const TextRow& row) { return row.text("Level") != "Note"; });
    if (warning == listed.end() && listed.size() == count) return;
    const TextRow& shown = warning == listed.end() ? listed.at(0) : *warning;
    throw Error(
        ErrorKind::Failed,
        fmt::format("the server warned, so the result may be cut or changed: {} (warning {}); change the "
                    "SELECT so that it gives no warning",
                    shown.text("Message"), shown.text("Code")));
  }

  Pool& pool_;
  SourceOptions options_;
  const Cancellation& cancellation_;
  CatalogTable table_;    ///< For a query, only its columns.
  std::string relation_;  ///< What follows FROM.
};

}  // namespace

std::vector<SourceColumn> sourceColumnsOf(Connection& connection, const std::vector<CatalogColumn>& catalog,
                                          const std::string& relation) {
  // The catalog shows JSON as this, and only a result's description tells them apart.
  const auto mayBeJson = [](const CatalogColumn& column) {
    return column.declaredType == "longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
  };
  std::vector<CatalogColumn> selected;
  if (std::ranges::any_of(catalog, mayBeJson))
    selected = describeSelect(connection, "SELECT * FROM " + relation);
  std::vector<SourceColumn> columns;
  for (const CatalogColumn& column : catalog) {
    const CatalogColumn* const same =
        mayBeJson(column) ? findNamed(selected, column.name, &CatalogColumn::name) : nullptr;
    const bool isJson = same != nullptr && same->declaredType == "json";
    columns.push_back({.name = column.name,
                       .declaredType = isJson ? "json" : column.declaredType,
                       .type = column.values,
                       .onRequest = column.invisible});
  }
  return columns;
}

RowQuery selectionOf(const std::vector<CatalogColumn>& catalog, const std::vector<size_t>& wanted,
                     const std::string& relation) {
  RowQuery query;
  std::string list;
  for (const size_t index : wanted) {
    const CatalogColumn& column = catalog.at(index);
    appendItem(list, selectExpression(quoteName(column.name), column.dataType.value()));
    query.types.push_back(column.values.value());
  }
  query.sql = fmt::format("SELECT {} FROM {}", list, relation);
  return query;
}

std::unique_ptr<TableSource> makeSource(Pool& pool, SourceOptions options, const Cancellation& cancellation) {
  return std::make_unique<Source>(pool, std::move(options), cancellation);
}

}  // namespace waybill::mariadb
