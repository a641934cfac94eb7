#pragma once

#include <string>
#include <vector>

#include "mssql/layout.h"

namespace waybill::mssql {

/// The keys of a new table.
struct TableKeys {
  std::string constraint;      ///< To follow the columns of CREATE TABLE. May be empty.
  std::string indexStatement;  ///< To follow CREATE TABLE. May be empty.
};

/// Gives the key's text columns in `layout` a binary collation unless they have one of their own. Adds a note
/// for a key that is left out, and a problem for an order that cannot be had.
TableKeys planKeys(Layout& layout, const TableDesign& design, Problems& problems);

}  // namespace waybill::mssql
