#include "mariadb/apply/applier.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/digest.h"
#include "core/text_list.h"
#include "core/unicode.h"
#include "mariadb/publication.h"
#include "mariadb/row_encoder.h"
#include "mariadb/stages.h"

namespace waybill::mariadb {
namespace {

/// From here on, TRUNCATE is quicker than DELETE.
constexpr uint64_t kLargeStage = 20'000;
/// How many rows are scanned or inserted in the time that applying one change may take.
constexpr uint64_t kRowsPerChange = 10;

/// The positions of the key's columns, and then those of the others.
std::vector<size_t> keyFirst(std::span<const ColumnRequest> requests, const TableDesign& design) {
  std::vector<size_t> positions;
  positions.reserve(requests.size());
  for (const std::string& name : design.key)
    positions.push_back(std::ranges::find(requests, name, &ColumnRequest::name) - requests.begin());
  for (size_t i = 0; i < requests.size(); ++i) {
    if (std::ranges::count(design.key, requests[i].name) == 0) positions.push_back(i);
  }
  return positions;
}

std::vector<LoadedColumn> pick(const std::vector<LoadedColumn>& columns,
                               const std::vector<size_t>& positions) {
  std::vector<LoadedColumn> picked;
  picked.reserve(positions.size());
  for (const size_t position : positions) picked.push_back(columns.at(position));
  return picked;
}

bool isPrimaryKey(const CatalogTable& table, std::span<const ColumnRequest> requests,
                  const TableDesign& design) {
  const auto isExactPart = [&](const std::string& name) {
    const CatalogColumn* column = findNamed(table.columns, name, &CatalogColumn::name);
    return std::ranges::count(table.primaryKey, column->name) != 0 &&
           (column->collation.empty() || column->collation.ends_with("_nopad_bin") ||
            column->declaredType == std::ranges::find(requests, name, &ColumnRequest::name)->nativeType);
  };
  return !design.key.empty() && design.key.size() == table.primaryKey.size() &&
         std::ranges::all_of(design.key, isExactPart);
}

/// Of the rows as a join in ColumnStore gives them, which may end a `varchar` at its first zero byte.
Digest joinedDigest(Link& link, std::span<const LoadedColumn> columns, const std::string& from) {
  std::vector<ColumnType> types;
  for (const LoadedColumn& column : columns) types.push_back(column.values);
  Digester digester(std::move(types));
  Digest digest;
  std::vector<std::vector<std::string_view>> texts(columns.size());
  readLoadedColumns(link, columns, from, [&](Batch batch) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].type.family != Family::VarChar && columns[i].type.family != Family::Char) continue;
      Column& column = batch.columns[i];
      texts[i].resize(batch.rows);
      for (size_t row = 0; row < batch.rows; ++row) {
        const auto text = column.isNull(row) ? std::string_view() : column.at<std::string_view>(row);
        texts[i][row] = text.substr(0, text.find('\0'));
      }
      column.values = reinterpret_cast<const char*>(texts[i].data());
    }
    digest += digester.digest(batch, 0, batch.rows);
  });
  return digest;
}

}  // namespace

Applier::Applier(const Generation& generation, const CatalogTable& table, const Layout& layout,
                 std::span<const ColumnRequest> requests, const TableDesign& design)
    : generation_(generation),
      table_(quoteTable(generation.rows)),
      stage_(quoteTable(generation.stage())),
      refusal_(fmt::format("target {} did not take a change as it is", layout.table.describe())),
      stageOptions_(layout.tableOptions(false)),
      keySize_(design.key.size()),
      origins_(keyFirst(requests, design)),
      columns_(pick(layout.columns, origins_)),
      hasPrimaryKey_(isPrimaryKey(table, requests, design)),
      buffer_(columns_, origins_, keySize_),
      tableRows_(table.estimatedRows) {}

std::span<const LoadedColumn> Applier::identity() const {
  return std::span(columns_).first(keySize_ == 0 ? columns_.size() : keySize_);
}

void Applier::prepareStage(Link& link) {
  std::string items =
      "_waybill_row bigint NOT NULL AUTO_INCREMENT PRIMARY KEY, _waybill_weight tinyint NOT NULL, "
      "_waybill_hash1 bigint, _waybill_hash2 bigint";
  for (const LoadedColumn& column : columns_)
    appendItem(items, fmt::format("{} {} NULL", quoteName(column.name), column.declaration));
  if (keySize_ == 0) appendItem(items, "KEY (_waybill_hash1)");
  link->execute(fmt::format("SET STATEMENT innodb_strict_mode = 0 FOR CREATE TABLE IF NOT EXISTS {} ({}) {}",
                            stage_, items, stageOptions_));
  if (tableHasRows(link, generation_.stage())) link->execute("TRUNCATE TABLE " + stage_);
}

uint64_t Applier::run(Link& link, const std::string& sql) const {
  const Outcome outcome = link->execute(sql);
  link.refuseWarnings(outcome, refusal_);
  return outcome.rows;
}

void Applier::allowWork(Link& link) const {
  link.allow(link.lockTimeout(), (hasPrimaryKey_ ? 0 : tableRows_) + staged_ * kRowsPerChange);
}

void Applier::stage(Link& link, const std::string& lines, uint64_t count, int weight) {
  if (count == 0) return;
  const auto hashes = hashExpressions(identity());
  const std::string assignments = fmt::format(
      "_waybill_weight = {}, _waybill_hash1 = {}, _waybill_hash2 = {}", weight, hashes[0], hashes[1]);
  link.refuseWarnings(link->loadData(loadStatement(stage_, columns_, {.assignments = assignments}), lines),
                      refusal_);
  staged_ += count;
  (weight > 0 ? stagedImages_ : stagedTombstones_) += count;
}

void Applier::spill(Link& link) {
  if (buffer_.empty()) return;
  const NetChanges net = buffer_.take();
  stage(link, net.tombstones, net.tombstoneCount, -1);
  stage(link, net.images, net.imageCount, 1);
  ++spills_;
}

/// The condition that a row of the table has the hash of `s`.
std::string Applier::hashesMatch() const {
  const auto hashes = generation_.mark.hasHash
                          ? std::array{table_ + "._waybill_hash1", table_ + "._waybill_hash2"}
                          : hashExpressions(identity(), table_ + ".");
  return fmt::format("s._waybill_hash1 = {} AND s._waybill_hash2 = {}", hashes[0], hashes[1]);
}

/// The condition that a row of the table has the key of `s`.
std::string Applier::keysMatch() const {
  if (generation_.mark.hasHash) return hashesMatch();
  std::string condition = hasPrimaryKey_ || generation_.columnStore ? "" : hashesMatch();
  for (const LoadedColumn& column : std::span(columns_).first(keySize_)) {
    appendItem(condition,
               fmt::format("{0}.{1} {2} s.{1}", table_, quoteName(column.name),
                           column.values.nullable ? "<=>" : "="),
               " AND ");
  }
  return condition;
}

/// SQL cannot delete some of several equal rows. So all go, and the stage notes each, to put back the rest.
void Applier::countCopies(Link& link) {
  staged_ += run(
      link, fmt::format("INSERT INTO {0} (_waybill_weight, _waybill_hash1, _waybill_hash2) SELECT 1, "
                        "s._waybill_hash1, s._waybill_hash2 FROM {1} JOIN (SELECT DISTINCT _waybill_hash1, "
                        "_waybill_hash2 FROM {0} WHERE _waybill_weight < 0) AS s ON {2}",
                        stage_, table_, hashesMatch()));
  if (link->query(fmt::format("SELECT 1 FROM {} GROUP BY _waybill_hash1, _waybill_hash2 HAVING "
                              "SUM(_waybill_weight) < 0 LIMIT 1 LOCK IN SHARE MODE",
                              stage_))
          .empty())
    return;
  throw Error(ErrorKind::Failed,
              refusal_ + ": it lacks a row that the source has changed; run again with --resnapshot");
}

void Applier::completeStage(Link& link) {
  spill(link);
  allowWork(link);
  if (keySize_ == 0 && stagedTombstones_ != 0) countCopies(link);
  allowWork(link);
}

void Applier::deleteStaged(Link& link) {
  if (keySize_ == 0 && stagedTombstones_ == 0) return;
  // With a key, InnoDB should look each change up, whatever it believes about the size of the stage.
  const bool looksUp = keySize_ != 0 && !generation_.columnStore;
  const std::string joined = looksUp ? fmt::format("{} AS s STRAIGHT_JOIN {}", stage_, table_)
                                     : fmt::format("{} JOIN {} AS s", table_, stage_);
  run(link, fmt::format("DELETE {} FROM {} ON {}{}", table_, joined, keysMatch(),
                        keySize_ == 0 ? " WHERE s._waybill_weight < 0" : ""));
}

/// What follows FROM, to give the rows that the stage comes to.
std::string Applier::finalRows() const {
  if (keySize_ == 0 ? stagedTombstones_ == 0 : spills_ <= 1) return stage_ + " WHERE _waybill_weight > 0";
  if (keySize_ != 0) {
    return fmt::format(
        "(SELECT MAX(_waybill_row) AS _waybill_last FROM {0} GROUP BY _waybill_hash1, _waybill_hash2) AS net "
        "STRAIGHT_JOIN {0} ON _waybill_row = _waybill_last WHERE _waybill_weight > 0",
        stage_);
  }
  // The first row with a hash is one that has the values.
  return fmt::format(
      "(SELECT MIN(_waybill_row) OVER same AS _waybill_first, ROW_NUMBER() OVER same AS _waybill_copy, "
      "SUM(_waybill_weight) OVER same AS _waybill_copies FROM {0} WINDOW same AS (PARTITION BY "
      "_waybill_hash1, "
      "_waybill_hash2)) AS net STRAIGHT_JOIN {0} ON _waybill_row = _waybill_first WHERE _waybill_copy <= "
      "_waybill_copies",
      stage_);
}

/// What follows FROM, to give the rows of a ColumnStore table that the stage has a change for.
std::string Applier::touchedRows() const {
  std::vector<std::string> names(kHashColumns.begin(), kHashColumns.end());
  if (!generation_.mark.hasHash) {
    names.clear();
    for (const LoadedColumn& column : identity()) names.push_back(quoteName(column.name));
  }
  std::string items;
  std::string condition;
  for (size_t i = 0; i < names.size(); ++i) {
    appendItem(items, fmt::format("{} AS _waybill_key{}", names[i], i));
    appendItem(condition, fmt::format("{} = _waybill_key{}", names[i], i), " AND ");
  }
  return fmt::format("{} JOIN (SELECT DISTINCT {} FROM {}) AS s ON {}", table_, items, stage_, condition);
}

void Applier::applyStage(Link& link) {
  if (staged_ == 0) return;
  deleteStaged(link);
  if (!generation_.columnStore) return insertStaged(link);
  // The engine stores some values as others without a warning, and not all of those are known beforehand.
  Digest expected = joinedDigest(link, columns_, finalRows());
  if (keySize_ == 0) expected += joinedDigest(link, columns_, touchedRows());
  insertStaged(link);
  if (joinedDigest(link, columns_, touchedRows()) == expected) return;
  std::string names;
  for (size_t i = 0; keySize_ != 0 && i < columns_.size(); ++i) {
    const std::span column(&columns_[i], 1);
    if (joinedDigest(link, column, touchedRows()) != joinedDigest(link, column, finalRows()))
      appendItem(names, columns_[i].name);
  }
  throw Error(ErrorKind::Value,
              fmt::format("{}: ColumnStore shows other values than it was given{}{}, so the batch was "
                          "undone; run again with --resnapshot --engine InnoDB",
                          refusal_, names.empty() ? "" : " in column ", names));
}

void Applier::insertStaged(Link& link) {
  if (keySize_ == 0 ? staged_ == stagedTombstones_ : stagedImages_ == 0) return;
  const std::string names =
      quotedNames(columns_) + (generation_.mark.hasHash ? ", _waybill_hash1, _waybill_hash2" : "");
  tableRows_ +=
      run(link, fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", table_, names, finalRows()));
}

void Applier::apply(Link& link, bool mayReplace) {
  if (staged_ != 0 || !hasPrimaryKey_) {
    completeStage(link);
    return applyStage(link);
  }
  const NetChanges net = buffer_.take();
  stage(link, net.tombstones, net.tombstoneCount, -1);
  if (!mayReplace) stage(link, net.images, net.imageCount, 1);
  allowWork(link);
  if (!mayReplace) return applyStage(link);
  if (staged_ != 0) deleteStaged(link);
  if (net.imageCount != 0)
    link.refuseWarnings(link->loadData(loadStatement(table_, columns_, {.replaces = true}), net.images),
                        refusal_);
}

bool Applier::hasLargeStage() const {
  return staged_ >= kLargeStage;
}

void Applier::emptyStage(Link& link) {
  if (staged_ != 0)
    link->execute((hasLargeStage() && !link->inTransaction() ? "TRUNCATE TABLE " : "DELETE FROM ") + stage_);
  staged_ = stagedImages_ = stagedTombstones_ = 0;
  spills_ = 0;
}

}  // namespace waybill::mariadb
