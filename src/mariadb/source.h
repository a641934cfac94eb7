#pragma once

#include <memory>

#include "mariadb/catalog.h"
#include "mariadb/pool.h"
#include "mariadb/row_reader.h"
#include "ports/server.h"

namespace waybill::mariadb {

/// How a source describes the columns of `relation`, which is what follows FROM.
std::vector<SourceColumn> sourceColumnsOf(Connection& connection, const std::vector<CatalogColumn>& catalog,
                                          const std::string& relation);

/// Reads those of its columns from all its rows.
RowQuery selectionOf(const std::vector<CatalogColumn>& catalog, const std::vector<size_t>& wanted,
                     const std::string& relation);

/// `pool` and `cancellation` must outlive the source.
std::unique_ptr<TableSource> makeSource(Pool& pool, SourceOptions options, const Cancellation& cancellation);

}  // namespace waybill::mariadb
