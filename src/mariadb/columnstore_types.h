#pragma once

// What the ColumnStore engine holds, which is less than its columns' types say.

#include "mariadb/target_column.h"

namespace waybill::mariadb {

/// For the catalog's spelling and the user's.
bool isColumnStore(std::string_view engine);

/// As `defaultDeclaration`.
std::string columnStoreDeclaration(const ColumnType& source);

/// Whether a table with such a column can be loaded in a transaction.
bool columnStoreLoads(const DataType& type);

/// `values` without those at the ends of the range that the engine refuses, or uses to mark NULL.
ColumnType columnStoreValues(const DataType& type, ColumnType values);

}  // namespace waybill::mariadb
