#include "mssql/changes/capture_columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/unicode.h"
#include "core/widening.h"
#include "mssql/carried_types.h"
#include "mssql/changes/alteration.h"
#include "mssql/changes/table_reader.h"
#include "mssql/sql.h"

namespace waybill::mssql::changes {
namespace {

/// Why CDC has NULL or other values for the column than the table. Empty if it has the right ones.
std::string_view flawOf(const CatalogColumn& column, const DatabaseInfo& database) {
  if (column.computed) return "computed, and CDC has only NULL for such columns";
  if (!column.type) return "";
  if (column.hidden && column.type->base == Base::Xml) return "a column set, which CDC does not capture";
  if (column.type->usesCodePage() && column.type->codePage != database.codePage)
    return "in another code page than its database, so CDC may garble its text (nvarchar is safe)";
  return "";
}

class Planner {
 public:
  Planner(Link& link, LinkPool& pool, const CaptureSubject& subject, const CapturePosition* at)
      : link_(link), pool_(pool), database_(pool.database(link)), subject_(subject), at_(at) {
    if (at != nullptr) readHistory();
  }

  CaptureColumns plan(Shape shape) {
    plan_.shape = std::move(shape);
    const std::vector<CatalogColumn>& present = subject_.table.entry.columns;
    for (const CapturedColumn& captured : subject_.instance.columns) {
      const CatalogColumn* stored =
          findNamed(subject_.changeTable.entry.columns, captured.name, &CatalogColumn::name);
      const auto column = std::ranges::find(present, captured.sourceId, &CatalogColumn::id);
      if (stored == nullptr)
        throw Error(ErrorKind::Transient,
                    fmt::format("{} has no column {}", subject_.changeTable.name.describe(), captured.name));
      if (column != present.end()) {
        add(captured, *stored, *column);
      } else if (const CapturePosition::Column* known = knownAs(captured);
                 known != nullptr && hasChangesBeforeDrop()) {
        CatalogColumn dropped = *stored;
        dropped.nullable = known->nullable;
        add(captured, *stored, dropped);
      }
    }
    for (const CatalogColumn& column : present) {
      if (!column.computed &&
          std::ranges::count(subject_.instance.columns, column.id, &CapturedColumn::sourceId) == 0)
        warnUncaptured(column);
    }
    return std::move(plan_);
  }

 private:
  void readHistory() {
    for (const Alteration& alteration : subject_.instance.alterations) {
      AlterationEffects effects = effectsOf(alteration.command);
      if (effects.movesRows || (alteration.changesType && effects.newTypes.empty())) {
        demandSnapshot(
            fmt::format("the statement {} may have changed rows of {} in a way that CDC does not show",
                        quoteForMessage(alteration.command), subject_.table.name.describe()));
      }
      if (effects.mayDropColumn && firstDrop_ == 0) firstDrop_ = alteration.lsn;
      if (alteration.lsn <= at_->lastAlteration) continue;
      newTypes_.insert(newTypes_.end(), effects.newTypes.begin(), effects.newTypes.end());
    }
  }

  const CapturePosition::Column* knownAs(const CapturedColumn& captured) const {
    if (at_ == nullptr) return nullptr;
    const auto found = at_->columns.find(captured.name);
    return found == at_->columns.end() ? nullptr : &found->second;
  }

  bool hasChangesBeforeDrop() {
    plan_.awaitsDrop = firstDrop_ == 0;
    if (firstDrop_ != 0 && findFirstChange(link_, subject_.instance, at_->lsn, firstDrop_) != 0)
      plan_.end = firstDrop_;
    return plan_.end != 0;
  }

  std::string findLoss(const CapturedColumn& captured, const CatalogColumn& stored) {
    const CapturePosition::Column* known = knownAs(captured);
    std::optional<SqlType> before = known == nullptr ? std::nullopt : parseSqlType(known->declaration, true);
    if (!before) return "";
    before->codePage = known->codePage;
    std::vector<std::optional<SqlType>> types;
    for (const auto& [column, type] : newTypes_) {
      if (column == foldCase(captured.name))
        types.push_back(type ? std::optional(withCodePage(*type)) : type);
    }
    // The last statement's type is the change table's, however it is spelled.
    if (!types.empty()) types.pop_back();
    types.push_back(stored.type);
    for (std::optional<SqlType>& type : types) {
      if (!type) return fmt::format("from {} to a type that waybill does not know", before->declaration());
      type->nullable = true;
      if (!holdsAll(type->values(database_.dialect), before->values(database_.dialect)))
        return fmt::format("from {} to {}", before->declaration(), type->declaration());
    }
    return "";
  }

  SqlType withCodePage(SqlType type) {
    if (type.usesCodePage())
      type.codePage =
          type.collation.empty() ? database_.codePage : pool_.codePageOf(link_, type.collation).value_or(0);
    return type;
  }

  void add(const CapturedColumn& captured, const CatalogColumn& stored, CatalogColumn column) {
    const CapturePosition::Column* known = knownAs(captured);
    column.nullable = column.nullable || (known != nullptr && known->nullable);
    if (column.type) column.type->nullable = column.nullable;
    const bool masked = subject_.table.isMasked(column.name) || subject_.changeTable.isMasked(stored.name);
    const bool differs =
        column.type && stored.type && !column.computed && !column.type->sameBaseAndSize(*stored.type);
    plan_.awaitsAlteration = plan_.awaitsAlteration || differs;

    ColumnReading reading = planReading(column, masked, database_);
    if (const std::string_view flaw = flawOf(column, database_); !flaw.empty()) {
      reading.described.type.reset();
      reading.described.declaredType += fmt::format(", {}", flaw);
    }
    if (const std::string& loss = plan_.losses.emplace_back(findLoss(captured, stored)); !loss.empty())
      plan_.shape.table.notes.push_back(
          fmt::format("Column {} changed {}, which stops a stream that follows it.", column.name, loss));
    plan_.shape.add(std::move(reading));

    const bool isLarge = column.type && carrierOf(*column.type).length == SqlType::kMax;
    plan_.largeOrdinals.push_back(isLarge ? captured.ordinal : 0);
    if (stored.type)
      plan_.known[captured.name] = {stored.type->declaration(), stored.type->codePage, column.nullable};
    plan_.stored.push_back(storedAs(column, stored, differs));
  }

  /// The change table's column, with the name and the type that the table's has.
  static std::string storedAs(const CatalogColumn& column, const CatalogColumn& stored, bool differs) {
    std::string value = quoteName(stored.name);
    if (differs) {
      SqlType type = column.type.value();
      type.collation.clear();
      value = fmt::format("CAST({} AS {})", value, type.declaration());
    }
    return fmt::format("{} AS {}", value, quoteName(column.name));
  }

  void warnUncaptured(const CatalogColumn& column) {
    const TableName& table = subject_.table.name;
    const std::string usual = fmt::format("{}_{}", table.schema, table.name);
    plan_.shape.warn(withFix(
        fmt::format("Column {} of {} is not followed, since instance {} does not capture it. To follow it, "
                    "make a second instance. The stream switches to that and fills the column in, and then "
                    "the first can be disabled",
                    column.name, table.describe(), subject_.instance.name),
        enablingSql(table, foldCase(subject_.instance.name) == foldCase(usual) ? usual + "_2" : usual)));
  }

  Link& link_;
  LinkPool& pool_;
  const DatabaseInfo database_;
  const CaptureSubject& subject_;
  const CapturePosition* at_;
  Lsn firstDrop_ = 0;
  std::vector<AlterationEffects::NewType> newTypes_;
  CaptureColumns plan_;
};

}  // namespace

CaptureColumns planCaptureColumns(Link& link, LinkPool& pool, const CaptureSubject& subject,
                                  const CapturePosition* at, Shape shape) {
  return Planner(link, pool, subject, at).plan(std::move(shape));
}

Lsn findFirstChange(Link& link, const CaptureInstance& instance, Lsn after, Lsn before) {
  const std::vector<TextRow> rows =
      link.query(fmt::format("SELECT TOP 1 [__$start_lsn] AS lsn FROM {} WHERE [__$start_lsn] > @p1 AND "
                             "[__$start_lsn] < @p2 ORDER BY [__$start_lsn]",
                             quoteTable(instance.changeTable())),
                 {lsnParameter(after), lsnParameter(before)});
  return rows.empty() ? 0 : lsnOfBytes(rows[0].text("lsn"));
}

}  // namespace waybill::mssql::changes
