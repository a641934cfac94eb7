#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mariadb/statements/column_syntax.h"

namespace waybill::mariadb {

/// What a CREATE TABLE, an ALTER TABLE, or a CREATE or DROP INDEX asks for. Each `take` throws Unproven.
struct TableSyntax {
  struct Column {
    ColumnSyntax declared;
    std::string replaces;  ///< Empty for a new one.
    bool isConditional = false;
    /// The column that it is to follow, or an empty name for the first place.
    std::optional<std::string> after;
  };
  struct Key {
    binlog::Index index;  ///< Its name is empty if the server is to choose one.
    bool isUnique = false;
    bool isConditional = false;
    bool isForeign = false;  ///< The index that a foreign key gets, unless another can serve.
  };
  using Rename = std::pair<std::string, std::string>;

  /// After the table's name in CREATE TABLE.
  void takeCreation(Parser& parser);
  /// After the table's name in ALTER TABLE.
  void takeAlterations(Parser& parser);
  /// After CREATE in CREATE INDEX.
  void takeIndexCreation(Parser& parser);

  std::vector<Column> columns;
  std::vector<Key> keys;
  std::vector<std::string> droppedColumns;
  std::vector<std::string> droppedIndexes;
  std::vector<std::string> droppedConstraints;
  std::vector<Rename> renamedColumns;
  std::vector<Rename> renamedIndexes;
  std::vector<std::pair<std::string, std::optional<Literal>>> newDefaults;
  CollationSyntax text;
  bool namesEngine = false;  ///< Which is InnoDB.
  bool constrains = false;
  bool rebuilds = false;  ///< It has FORCE or an option, which may make the server write each row again.

 private:
  void takeItem(Parser& parser, bool isConditional);
  void takeColumn(Parser& parser, std::string name, std::string replaces, bool isConditional);
  bool takeKey(Parser& parser);
  void takeKeyParts(Parser& parser, Key key);
  void takeForeignKey(Parser& parser, Key key);
  bool takeOption(Parser& parser);
  void takeAlteration(Parser& parser);
  void takeDrop(Parser& parser);
  void takeRename(Parser& parser);
  void takeAlterColumn(Parser& parser);
};

}  // namespace waybill::mariadb
