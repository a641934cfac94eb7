#include "mssql/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/number_text.h"
#include "core/unicode.h"
#include "mssql/concealment.h"
#include "mssql/isolation.h"
#include "mssql/row_decoder.h"
#include "mssql/row_encoder.h"
#include "mssql/source_columns.h"
#include "mssql/sql.h"
#include "mssql/tds/server_error.h"
#include "ports/threaded_read.h"

namespace waybill::mssql {
namespace {

/// A connection's receive buffer, and the columns decoded from it.
constexpr uint64_t kBytesPerReader = uint64_t{2} << 20;

/// What the catalog says. A read is trusted only if this is the same before and after it.
struct Findings {
  SourceEntry entry;
  Concealment concealment;
};

/// One SELECT: the whole read, or a range of its keys.
struct Part {
  std::string condition;
  Parameters parameters;

  Part where(const std::string& column, std::string_view comparison, tds::Parameter bound) const {
    Part narrower = *this;
    narrower.parameters.push_back(std::move(bound));
    appendItem(narrower.condition,
               fmt::format("{} {} @p{}", quoteName(column), comparison, narrower.parameters.size()), " AND ");
    return narrower;
  }
};

class Source : public TableSource {
 public:
  Source(LinkPool& pool, SourceOptions options, const Cancellation& cancellation,
         std::vector<ColumnReading> derived)
      : pool_(pool),
        options_(std::move(options)),
        cancellation_(cancellation),
        derived_(std::move(derived)) {}

  std::optional<SourceTable> admit(Problems& problems) override {
    if (options_.final) problems.add("`final` is for a source in ClickHouse; remove it");
    std::optional<Findings> findings;
    try {
      pool_.withLink(cancellation_, [&](Link& link) {
        database_ = pool_.database(link);
        if (options_.table.schema.empty()) options_.table.schema = database_.defaultSchema;
        findings = examine(link);
      });
    } catch (const tds::ServerError& error) {
      if (error.kind() != ErrorKind::Failed || database_.serverVersion.empty()) throw;
      problems.add(fmt::format("the source cannot be read: {}", error.what()));
      return std::nullopt;
    }
    if (!findings) {
      problems.add(fmt::format("{} has no table or view {}, or login {} may not see it",
                               pool_.endpoint().describe(), name(), pool_.endpoint().user));
      return std::nullopt;
    }
    admitted_ = std::move(*findings);
    return describe(problems);
  }

  std::unique_ptr<BatchStream> read(const ReadRequest& request, const Cancellation& cancellation) override {
    Part whole;
    if (request.windowColumn) {
      const CatalogColumn& column = admitted_.entry.columns.at(*request.windowColumn);
      whole = whole.where(column.name, ">=", timeParameter(column.type.value(), request.window.start));
      if (request.window.end)
        whole = whole.where(column.name, "<", timeParameter(*column.type, *request.window.end));
    }
    const auto most = static_cast<uint32_t>(
        std::min<uint64_t>(request.maxConnections, request.maxBlockBytes / kBytesPerReader));
    std::vector<Part> parts{whole};
    if (admitted_.entry.isTable()) {
      pool_.withLink(cancellation, [&](Link& link) {
        if (!admitted_.concealment.seesPolicies)
          checkAllRowsAreVisible(link, admitted_.entry, options_.table,
                                 selectSql("COUNT_BIG(*) AS row_count", {}), cancellation);
        if (isolation_.unchanging && most > 1) parts = split(link, whole, most);
      });
    }
    std::vector<PartReader> readers;
    readers.reserve(parts.size());
    for (const Part& part : parts) {
      readers.emplace_back(
          [this, part, columns = request.columns, room = request.maxBlockBytes / parts.size()](
              const EmitBatch& emit, const Cancellation& stop) {
            pool_.withLink(stop, [&](Link& link) { readPart(link, part, columns, room, emit); });
          });
    }
    return readOnThreads(
        std::move(readers), [this, &cancellation] { checkUnchanged(cancellation); }, std::nullopt,
        cancellation);
  }

 private:
  std::string name() const { return options_.query.empty() ? options_.table.describe() : "source.query"; }

  std::optional<Findings> examine(Link& link) const {
    std::optional<SourceEntry> entry = options_.query.empty()
                                           ? describeTable(link, options_.table, database_)
                                           : describeQuery(link, options_.query, database_);
    if (!entry) return std::nullopt;
    Concealment concealment = findConcealment(link, *entry, database_);
    return Findings{std::move(*entry), std::move(concealment)};
  }

  SourceTable describe(Problems& problems) {
    const auto& [entry, concealment] = admitted_;
    isolation_ = chooseIsolation(entry, database_, options_, name(), problems);
    for (const std::string& refusal : concealment.refusals)
      problems.add(fmt::format("source {} {}", name(), refusal));
    if (!entry.maySelect)
      problems.add("the source's login lacks a permission: GRANT SELECT ON " + entry.relation.from);
    SourceTable table{name(),       database_.serverVersion, {},
                      entry.design, concealment.notes,       isolation_.unsteady};
    if (!isolation_.note.empty()) table.notes.emplace_back(isolation_.note);
    readings_.clear();
    for (const CatalogColumn& column : entry.columns) {
      const bool masked = std::ranges::count(concealment.maskedColumns, column.name) != 0;
      const ColumnReading& reading = readings_.emplace_back(planReading(column, masked, database_));
      table.columns.push_back(reading.described);
      if (!reading.note.empty()) table.notes.push_back(reading.note);
    }
    for (const ColumnReading& reading : derived_)
      table.columns.push_back(readings_.emplace_back(reading).described);
    return table;
  }

  std::string selectSql(std::string_view columns, const Part& part) const {
    const std::string rest =
        fmt::format("{}{}{}", isolation_.hints, part.condition.empty() ? "" : " WHERE ", part.condition);
    return isolation_.around(admitted_.entry.relation.select(columns, rest));
  }

  std::vector<Part> split(Link& link, Part rest, uint32_t most) const {
    const SourceEntry& entry = admitted_.entry;
    const CatalogColumn* key = findNamed(entry.columns, entry.leadingColumn, &CatalogColumn::name);
    if (key == nullptr || key->nullable || !key->type ||
        key->type->values(database_.dialect).kind != Kind::Integer)
      return {rest};
    const TextRow keys = link.queryRow(
        selectSql(fmt::format("MIN({0}) AS first_key, MAX({0}) AS last_key", quoteName(key->name)), {}));
    const int64_t first = keys.number("first_key");
    const int64_t last = keys.number("last_key");
    // Babelfish takes a table for empty until it has been analysed.
    const uint64_t rows = database_.dialect == Dialect::Babelfish
                              ? static_cast<uint64_t>(Int128{last} - first)
                              : storedRows(link, entry);
    std::vector<Part> parts;
    const Part whole = rest;
    for (const Int128 split : splitKeys(first, last, readersFor(rows, most))) {
      const tds::Parameter bound = number(static_cast<int64_t>(split));
      parts.push_back(rest.where(key->name, "<", bound));
      rest = whole.where(key->name, ">=", bound);
    }
    parts.push_back(rest);
    return parts;
  }

  void readPart(Link& link, const Part& part, const std::vector<size_t>& columns, uint64_t room,
                const EmitBatch& emit) const {
    std::string list;
    std::vector<ColumnType> types;
    for (const size_t column : columns) {
      appendItem(list, readings_.at(column).expression);
      types.push_back(readings_[column].sent);
    }
    RowDecoder decoder(types);
    uint64_t rows = 0;
    const auto onRows = [&](const tds::RowBlock& block) {
      emit(decode(decoder, block, columns));
      rows += block.rows;
    };
    link.connection().setMaxRowBytes(room);
    const tds::Completion completion =
        link.connection().execute(selectSql(list, part), part.parameters, onRows);
    if (completion.rowCount != rows) {
      throw Error(ErrorKind::Failed,
                  fmt::format("source {} sent {} rows, and counted {}", name(), formatCount(rows),
                              formatCount(completion.rowCount.value_or(0))));
    }
  }

  const Batch& decode(RowDecoder& decoder, const tds::RowBlock& block,
                      const std::vector<size_t>& columns) const {
    try {
      const Batch& batch = decoder.decode(block);
      for (size_t i = 0; i < columns.size(); ++i) {
        if (batch.columns[i].nulls != nullptr && !readings_[columns[i]].sent.nullable) refuseChange();
      }
      return batch;
    } catch (const InvalidText& invalid) {
      const SourceColumn& column = readings_[columns[invalid.column()]].described;
      throw Error(
          ErrorKind::Value,
          fmt::format("column {} of {} ({}): {}; correct the value, or keep its bytes with CAST({} AS "
                      "varbinary(max)) in `source.query`",
                      column.name, name(), column.declaredType, invalid.what(), quoteName(column.name)));
    }
  }

  void checkUnchanged(const Cancellation& cancellation) {
    std::optional<Findings> now;
    pool_.withLink(cancellation, [&](Link& link) {
      now = examine(link);
      // A server would itself refuse SNAPSHOT once that is switched off, but says nothing about these.
      if (!database_.allowsSnapshots || database_.readOnly || database_.readableReplica)
        checkSameOptions(readDatabase(link));
    });
    if (!now || now->entry.id != admitted_.entry.id || now->entry.columns != admitted_.entry.columns ||
        now->entry.definition != admitted_.entry.definition || now->concealment != admitted_.concealment) {
      refuseChange();
    }
  }

  void checkSameOptions(const DatabaseInfo& now) const {
    if (now.readOnly == database_.readOnly && now.readableReplica == database_.readableReplica &&
        now.readCommittedSnapshot == database_.readCommittedSnapshot)
      return;
    throw Error(ErrorKind::Transient,
                fmt::format("the database of source {} changed its options during the load", name()));
  }

  [[noreturn]] void refuseChange() const {
    throw Error(ErrorKind::Transient,
                fmt::format("source {} was altered or replaced during the load", name()));
  }

  LinkPool& pool_;
  SourceOptions options_;
  const Cancellation& cancellation_;
  const std::vector<ColumnReading> derived_;
  DatabaseInfo database_;
  Findings admitted_;
  Isolation isolation_;
  std::vector<ColumnReading> readings_;
};

}  // namespace

std::unique_ptr<TableSource> makeSource(LinkPool& pool, SourceOptions options,
                                        const Cancellation& cancellation,
                                        std::vector<ColumnReading> derived) {
  return std::make_unique<Source>(pool, std::move(options), cancellation, std::move(derived));
}

}  // namespace waybill::mssql
