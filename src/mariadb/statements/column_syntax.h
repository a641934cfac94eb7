#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mariadb/binlog/definition.h"
#include "mariadb/statements/column_values.h"
#include "mariadb/statements/parser.h"

namespace waybill::mariadb {

/// What a column or a table says about its text. Either part may be empty.
struct CollationSyntax {
  std::string charset;
  std::string collation;

  /// Takes a CHARACTER SET or a COLLATE, if one comes.
  bool take(Parser& parser);
  /// `inherited` is the name of the collation that holds if it says nothing, or empty if that is not known.
  const Collation& resolve(const std::string& inherited, const Reading& reading) const;
};

/// A column as CREATE TABLE or ALTER TABLE declares it.
struct ColumnSyntax {
  /// Takes what follows the name, up to a comma, a parenthesis, FIRST or AFTER.
  ColumnSyntax(std::string columnName, Parser& parser);

  /// As the catalog would show it, but for what a primary key does to it.
  CatalogColumn resolve(const std::string& tableCollation, const Reading& reading) const;

  std::string name;
  std::string type;  ///< As the catalog spells it, without a character set.
  CollationSyntax text;
  bool binary = false;  ///< Its collation is the `_bin` one.
  std::optional<bool> nullable;
  std::optional<Literal> defaultValue;
  std::optional<Literal> onUpdate;
  bool autoIncrement = false;
  bool invisible = false;
  bool primary = false;
  bool unique = false;
  bool checked = false;

 private:
  void takeAttribute(Parser& parser);
};

/// What follows DEFAULT.
Literal takeLiteral(Parser& parser);

/// As ColumnDefault holds it.
std::string defaultSqlOf(const std::optional<Literal>& literal, const CatalogColumn& column);

}  // namespace waybill::mariadb
