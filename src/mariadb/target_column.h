#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "mariadb/charset.h"
#include "mariadb/data_type.h"

namespace waybill::mariadb {

/// How rows get from the stages to the target, which decides the values that survive.
enum class Destination { InnoDb, ColumnStore, NewColumnStore };

/// A column that a load fills.
struct LoadedColumn {
  std::string name;
  std::string declaration;  ///< Its type in SQL, without NULL or NOT NULL.
  DataType type;
  ColumnType values;
  bool generated = false;  ///< It is only staged, and the target must compute the same values.
  std::shared_ptr<const Charset> charset;  ///< Null unless it stores text in something other than UTF-8.
  Destination destination = Destination::InnoDb;
  bool keepsEmptyStrings = false;  ///< ColumnStore has been seen to do so.

  /// With NULL or NOT NULL.
  std::string fullDeclaration() const { return declaration + (values.nullable ? " NULL" : " NOT NULL"); }
  /// As it stands in CREATE TABLE.
  std::string definition() const;
};

/// Reads a type that may end in NULL or NOT NULL; `nullable` holds if it does not. Nothing if it is unknown.
std::optional<LoadedColumn> declareColumn(const std::string& name, std::string_view declaration,
                                          bool nullable, int serverVersion);

/// The type that holds the most of `source`, which is all of it wherever MariaDB can.
std::string defaultDeclaration(const ColumnType& source, int serverVersion);

/// A DECIMAL of at most `mostDigits`. If `source` has more, up to `leastWhole` stay before the point.
std::string decimalDeclaration(const ColumnType& source, int mostDigits, int leastWhole);

/// The smallest TEXT or BLOB, from 64 KiB up, for that many bytes. 0 stands for any number.
std::string largeDeclaration(Kind kind, uint64_t bytes);

/// The most bytes that a value takes, without its length.
uint64_t storedBytes(const DataType& type);

/// `a`, `b`
std::string quotedNames(std::span<const LoadedColumn> columns);

}  // namespace waybill::mariadb
