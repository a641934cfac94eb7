#include "mariadb/statements/alteration.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace waybill::mariadb {
namespace {

using binlog::ColumnDefault;
using binlog::Definition;
using binlog::Index;

/// A longer unique key may be hashed, and any other may be cut short: that depends on the size of pages.
constexpr uint64_t kCertainKeyBytes = 1173;
/// More than any value takes that is not a string.
constexpr uint64_t kMostScalarBytes = 32;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& one) { return sameName(one, name); });
}

template <class Items, class NameOf>
auto findByName(Items& items, const std::string& name, NameOf nameOf) {
  return std::ranges::find_if(items,
                              [&](const auto& item) { return sameName(std::invoke(nameOf, item), name); });
}

/// Anything more may make the server compute generated columns again.
bool changesOnlyIndexes(const TableSyntax& syntax) {
  return syntax.columns.empty() && syntax.droppedColumns.empty() && syntax.renamedColumns.empty() &&
         !syntax.constrains && !syntax.rebuilds && !has(syntax.droppedIndexes, "PRIMARY") &&
         std::ranges::none_of(syntax.keys, &TableSyntax::Key::isUnique);
}

/// Whether an index starts with all of `columns`, in full.
bool serves(const Index& index, const std::vector<std::string>& columns) {
  const auto isWhole = [](uint32_t prefix) { return prefix == 0; };
  return !index.special && index.columns.size() >= columns.size() &&
         std::equal(columns.begin(), columns.end(), index.columns.begin(), sameName) &&
         std::all_of(index.prefixes.begin(), index.prefixes.begin() + std::ssize(columns), isWhole);
}

struct Draft {
  CatalogColumn column;
  ColumnDefault value;
  const CatalogColumn* before = nullptr;
  const ColumnSyntax* declared = nullptr;

  const std::string& name() const { return column.name; }
  std::string oldName() const { return before == nullptr ? "" : before->name; }
};

/// Follows the server's order: columns stay or change in place, and then the others are placed in turn.
class Editor {
 public:
  Editor(const Definition& before, const TableSyntax& syntax, const Reading& reading)
      : before_(before), syntax_(syntax), reading_(reading), after_(before) {
    const Session& session = reading.session;
    if (session.has(SqlMode::Oracle) || session.has(SqlMode::MaxDb) || session.has(SqlMode::PadChar) ||
        session.has(SqlMode::EmptyStringIsNull))
      throw Unproven{"ran under an sql_mode that changes types or values"};
    if ((std::ranges::any_of(before.columns, &CatalogColumn::generated) && !changesOnlyIndexes(syntax)) ||
        std::ranges::any_of(before.uniqueKeys, &Index::hashed))
      throw Unproven{"concerns a table with generated columns or a hashed key"};
    if (!syntax.text.charset.empty() || !syntax.text.collation.empty())
      after_.collation = syntax.text.resolve(before.collation, reading).name;
    after_.constrained = before.constrained || syntax.constrains;
    for (const CatalogColumn& column : before.columns) keepColumn(column);
    for (const TableSyntax::Column& column : syntax.columns) placeColumn(column);
    for (const auto& [name, literal] : syntax.newDefaults) setDefault(name, literal);
    keepIndexes(after_.uniqueKeys, true);
    keepIndexes(after_.otherIndexes, false);
    for (const TableSyntax::Key& key : syntax.keys) {
      if (!key.isForeign || needsIndex(key)) addKey(key);
    }
    finish();
  }

  const Definition& definition() const { return after_; }

  std::vector<TableEvent::Origin> origins() const {
    std::vector<TableEvent::Origin> origins;
    for (const Draft& draft : drafts_) {
      const CatalogColumn& column = draft.column;
      if (draft.before != nullptr ? !keepsValues(*draft.before, column, reading_.session.has(SqlMode::Strict))
                                  : column.autoIncrement)
        throw Unproven{fmt::format("may have changed the values of column {}", column.name)};
      TableEvent::Origin& origin = origins.emplace_back(TableEvent::Origin{draft.oldName()});
      if (draft.before == nullptr && column.hasDefault) {
        origin.constant = storedFormOf(draft.declared->defaultValue.value(), column);
      } else if (draft.before == nullptr && !column.nullable) {
        origin.constant = implicitFormOf(column);
      }
    }
    return origins;
  }

 private:
  Draft declare(const ColumnSyntax& declared, const CatalogColumn* before) const {
    const CatalogColumn column = declared.resolve(after_.collation, reading_);
    return {column,
            {defaultSqlOf(declared.defaultValue, column), defaultSqlOf(declared.onUpdate, column)},
            before,
            &declared};
  }

  std::vector<Draft>::iterator draftNamed(const std::string& name) {
    const auto found = findByName(drafts_, name, &Draft::name);
    if (found == drafts_.end()) throw Unproven{"names a column that is not known"};
    return found;
  }

  bool existed(const std::string& name) const {
    return findByName(before_.columns, name, &CatalogColumn::name) != before_.columns.end();
  }

  void keepColumn(const CatalogColumn& column) {
    const auto changed = findByName(syntax_.columns, column.name, &TableSyntax::Column::replaces);
    const auto renamed = findByName(syntax_.renamedColumns, column.name, &TableSyntax::Rename::first);
    if (has(syntax_.droppedColumns, column.name)) return;
    if (changed != syntax_.columns.end()) return drafts_.push_back(declare(changed->declared, &column));
    const auto value = before_.defaults.find(column.name);
    drafts_.push_back({column, value == before_.defaults.end() ? ColumnDefault{} : value->second, &column});
    if (renamed != syntax_.renamedColumns.end()) drafts_.back().column.name = renamed->second;
  }

  void placeColumn(const TableSyntax::Column& column) {
    const bool isNew = column.replaces.empty();
    const std::string& name = isNew ? column.declared.name : column.replaces;
    if (column.isConditional && existed(name) == isNew) {
      const bool isThere = findByName(drafts_, name, &Draft::name) != drafts_.end();
      if (isThere != isNew) throw Unproven{};
      return;
    }
    if (isNew) drafts_.push_back(declare(column.declared, nullptr));
    const auto found = std::ranges::find(drafts_, &column.declared, &Draft::declared);
    if (found == drafts_.end()) throw Unproven{};
    if (!column.after) return;
    Draft moved = std::move(*found);
    drafts_.erase(found);
    drafts_.insert(column.after->empty() ? drafts_.begin() : draftNamed(*column.after) + 1, std::move(moved));
  }

  void setDefault(const std::string& name, const std::optional<Literal>& literal) {
    Draft& draft = *draftNamed(name);
    if (draft.declared != nullptr || draft.oldName() != draft.name() || draft.column.autoIncrement ||
        draft.value.onInsert.starts_with("current_timestamp") || !draft.value.onUpdate.empty())
      throw Unproven{};
    draft.value = {defaultSqlOf(literal, draft.column)};
    draft.column.hasDefault = !draft.value.onInsert.empty();
  }

  void keepIndexes(std::vector<Index>& indexes, bool areUnique) {
    std::erase_if(indexes, [&](const Index& index) {
      const bool isConstraint = areUnique && has(syntax_.droppedConstraints, index.name);
      if (isConstraint && before_.constrained) throw Unproven{"drops a constraint that may be a key"};
      return isConstraint || has(syntax_.droppedIndexes, index.name);
    });
    for (Index& index : indexes) {
      const auto renamed = findByName(syntax_.renamedIndexes, index.name, &TableSyntax::Rename::first);
      if (renamed != syntax_.renamedIndexes.end()) index.name = renamed->second;
      keepParts(index);
    }
    std::erase_if(indexes, [](const Index& index) { return index.columns.empty(); });
  }

  void keepParts(Index& index) {
    const Index old = std::exchange(index, {.name = index.name, .special = index.special});
    bool isRetyped = false;
    for (size_t i = 0; i < old.columns.size(); ++i) {
      const auto draft = findByName(drafts_, old.columns[i], &Draft::oldName);
      // The server may give the index to a new column of the same name.
      const auto namesake = findByName(drafts_, old.columns[i], &Draft::name);
      if (namesake != drafts_.end() && namesake->before == nullptr) throw Unproven{};
      if (draft == drafts_.end()) continue;
      const bool differs = draft->column.dataType != draft->before->dataType;
      if (differs && old.prefixes.at(i) != 0) throw Unproven{"retypes a column that is indexed by a prefix"};
      isRetyped = isRetyped || differs;
      index.columns.push_back(draft->name());
      index.prefixes.push_back(old.prefixes.at(i));
    }
    if (isRetyped) checkLength(index);
  }

  void checkLength(const Index& index) {
    uint64_t bytes = 0;
    for (size_t i = 0; !index.special && i < index.columns.size(); ++i) {
      const CatalogColumn& column = draftNamed(index.columns[i])->column;
      const DataType& type = column.dataType.value();
      const Collation* const collation = reading_.catalog.traits().findCollation(column.collation);
      const uint64_t length = index.prefixes[i] != 0 ? index.prefixes[i] : type.length;
      const bool isLarge = type.family == Family::Text || type.family == Family::Blob;
      bytes += (isLarge && index.prefixes[i] == 0) || type.family == Family::Geometry
                   ? kCertainKeyBytes + 1
                   : std::max(length * (collation == nullptr ? 1 : collation->mostBytes), kMostScalarBytes);
    }
    if (bytes > kCertainKeyBytes) throw Unproven{"has a key so long that the server may hash or shorten it"};
  }

  static bool hasIndex(const Definition& definition, const std::string& name) {
    return findByName(definition.uniqueKeys, name, &Index::name) != definition.uniqueKeys.end() ||
           findByName(definition.otherIndexes, name, &Index::name) != definition.otherIndexes.end();
  }

  /// An index that the server made for a foreign key may give way to that of another.
  bool needsIndex(const TableSyntax::Key& foreign) const {
    const auto servesIt = [&](const Index& index) { return serves(index, foreign.index.columns); };
    bool isServed = std::ranges::any_of(after_.uniqueKeys, servesIt);
    for (const TableSyntax::Key& other : syntax_.keys) {
      const bool isRival = other.isConditional || (other.isForeign && &other != &foreign);
      if (isRival && sameName(other.index.columns[0], foreign.index.columns[0])) throw Unproven{};
      isServed = isServed || (!other.isForeign && servesIt(other.index));
    }
    for (const Index& index : after_.otherIndexes) {
      if (servesIt(index) && before_.constrained && index.columns.size() == foreign.index.columns.size())
        throw Unproven{"adds a foreign key whose index may replace that of another"};
      isServed = isServed || servesIt(index);
    }
    return !isServed;
  }

  void addKey(const TableSyntax::Key& key) {
    Index index = key.index;
    if (key.isConditional &&
        (index.name.empty() || hasIndex(before_, index.name) != hasIndex(after_, index.name)))
      throw Unproven{};
    if (key.isConditional && hasIndex(before_, index.name)) return;
    for (size_t i = 0; i < index.columns.size(); ++i) {
      const CatalogColumn& column = draftNamed(index.columns[i])->column;
      const DataType& type = column.dataType.value();
      index.columns[i] = column.name;
      if (type.family != Family::Text && type.family != Family::Blob && index.prefixes[i] >= type.length)
        index.prefixes[i] = 0;
    }
    checkLength(index);
    // The server drops an index that it made for a foreign key once another can serve.
    const auto mayBeServed = [&](const Index& other) {
      return std::ranges::mismatch(other.columns, index.columns).in1 == other.columns.end();
    };
    if (before_.constrained && std::ranges::any_of(after_.otherIndexes, mayBeServed))
      throw Unproven{"adds an index that may replace that of a foreign key"};
    for (int number = 1; index.name.empty(); ++number) {
      const std::string name =
          number == 1 ? index.columns[0] : fmt::format("{}_{}", index.columns[0], number);
      if (!hasIndex(after_, name) && !sameName(name, "PRIMARY")) index.name = name;
    }
    if (hasIndex(after_, index.name)) throw Unproven{};
    (key.isUnique ? after_.uniqueKeys : after_.otherIndexes).push_back(std::move(index));
  }

  void finish() {
    std::ranges::sort(after_.uniqueKeys, {}, &Index::name);
    std::ranges::sort(after_.otherIndexes, {}, &Index::name);
    const auto primary = std::ranges::find(after_.uniqueKeys, "PRIMARY", &Index::name);
    after_.columns.clear();
    after_.defaults.clear();
    for (Draft& draft : drafts_) {
      CatalogColumn& column = draft.column;
      if (&*draftNamed(column.name) != &draft) throw Unproven{};
      if (primary != after_.uniqueKeys.end() && has(primary->columns, column.name))
        column.nullable = column.values.value().nullable = false;
      if (column.dataType.value().family == Family::Timestamp && !column.nullable && !column.hasDefault &&
          !reading_.session.has(SessionFlag::ExplicitTimestampDefaults))
        throw Unproven{"leaves a TIMESTAMP to the server's old rules"};
      after_.columns.push_back(column);
      if (draft.value != ColumnDefault{}) after_.defaults[column.name] = draft.value;
    }
  }

  const Definition& before_;
  const TableSyntax& syntax_;
  const Reading& reading_;
  Definition after_;
  std::vector<Draft> drafts_;
};

}  // namespace

Alteration alterTable(const Definition& before, const TableSyntax& syntax, const Reading& reading) {
  const Editor editor(before, syntax, reading);
  return {editor.definition(), editor.origins()};
}

Definition createTable(const TableSyntax& syntax, const std::string& databaseCollation,
                       const Reading& reading) {
  const Definition nothing{.collation = databaseCollation, .lacksTriggers = true};
  return Editor(nothing, syntax, reading).definition();
}

}  // namespace waybill::mariadb
