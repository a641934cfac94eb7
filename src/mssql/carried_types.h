#pragma once

// text, ntext, image, xml, hierarchyid and the spatial types travel as a plain string type, their carrier,
// and the server converts. docs/sql-server.md describes the text forms.

#include <string>
#include <string_view>

#include "mssql/sql_type.h"

namespace waybill::mssql {

/// `type` itself, unless it is one of those above.
SqlType carrierOf(const SqlType& type);

/// The SQL that turns `column`, a quoted name, from `type` into its carrier.
std::string toCarrier(const SqlType& type, const std::string& column);
/// The SQL for the way back.
std::string fromCarrier(const SqlType& type, const std::string& column);

/// Whether the server parses the carrier's text, and so may refuse or rewrite it.
bool isParsedByServer(const SqlType& type);

/// An example of the text that stands for a value of `type`. Empty for a type that needs no explaining.
std::string_view textFormOf(const SqlType& type);

}  // namespace waybill::mssql
