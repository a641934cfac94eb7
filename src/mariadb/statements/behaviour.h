#pragma once

#include <string>

#include "mariadb/binlog/definition.h"

namespace waybill::mariadb {

/// Completes a definition that has its columns, from the catalog.
void readBehaviour(Connection& connection, const CatalogTable& table, binlog::Definition& definition);

/// Whether it is an ENUM or a SET with a label that a server's catalog does not show as it is.
bool hasHiddenLabels(const CatalogColumn& column);

/// As TableDesign::nativeDefinition. It leaves out constraints, and defaults that are `unknown`.
std::string nativeDefinitionOf(const binlog::Definition& definition);

}  // namespace waybill::mariadb
