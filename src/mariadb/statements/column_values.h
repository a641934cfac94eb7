#pragma once

#include <optional>
#include <string>

#include "mariadb/catalog.h"

namespace waybill::mariadb {

struct Literal {
  enum class Kind { Null, Number, Text, Now };

  Kind kind = Kind::Null;
  std::string text;  ///< In UTF-8. For Now, its precision, if it has one.
};

/// The text form of what a column stores for a number or a text. Throws Unproven unless that is certain.
std::string storedFormOf(const Literal& literal, const CatalogColumn& column);

/// The same for the value that the rows get of a new NOT NULL column without a default.
std::string implicitFormOf(const CatalogColumn& column);

/// Whether a column of that character set holds `text`. False if we cannot tell.
bool canHold(const std::string& charset, const std::string& text);

/// Whether every value stays the same if the column changes so. A strict ALTER fails on one that does not
/// fit.
bool keepsValues(const CatalogColumn& before, const CatalogColumn& after, bool isStrict);

}  // namespace waybill::mariadb
