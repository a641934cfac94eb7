#include "mssql/carried_types.h"

#include <fmt/core.h>

namespace waybill::mssql {
namespace {

/// What hierarchyid's ToString gives at most.
constexpr int kLongestPath = 4000;

bool isSpatial(const SqlType& type) {
  return type.base == Base::Geometry || type.base == Base::Geography;
}

}  // namespace

SqlType carrierOf(const SqlType& type) {
  SqlType carrier = type;
  if (type.base == Base::Text) {
    carrier.base = Base::VarChar;
  } else if (type.base == Base::Image) {
    carrier.base = Base::VarBinary;
  } else if (type.base == Base::NText || isParsedByServer(type)) {
    carrier.base = Base::NVarChar;
  } else {
    return type;
  }
  carrier.length = type.base == Base::HierarchyId ? kLongestPath : SqlType::kMax;
  return carrier;
}

std::string toCarrier(const SqlType& type, const std::string& column) {
  // STAsText would drop Z and M.
  if (isSpatial(type))
    return fmt::format("N'SRID=' + CAST({0}.STSrid AS nvarchar(11)) + N';' + {0}.AsTextZM()", column);
  SqlType carrier = carrierOf(type);
  carrier.collation.clear();  // A cast keeps it.
  return carrier.base == type.base ? column : fmt::format("CAST({} AS {})", column, carrier.declaration());
}

std::string fromCarrier(const SqlType& type, const std::string& column) {
  if (!isParsedByServer(type)) return column;
  if (!isSpatial(type)) return fmt::format("CAST({} AS {})", column, type.declaration());
  return fmt::format(
      "CASE WHEN {0} IS NOT NULL THEN {1}::STGeomFromText(SUBSTRING({0}, CHARINDEX(N';', {0}) + 1, "
      "2147483647), CAST(SUBSTRING({0}, 6, CHARINDEX(N';', {0}) - 6) AS int)) END",
      column, type.declaration());
}

bool isParsedByServer(const SqlType& type) {
  return type.base == Base::Xml || type.base == Base::HierarchyId || isSpatial(type);
}

std::string_view textFormOf(const SqlType& type) {
  if (isSpatial(type)) return "SRID=4326;POINT (13.4 52.5 34 7)";
  if (type.base == Base::HierarchyId) return "/1/3.2/";
  return type.base == Base::Variant ? "decimal(5,2):12.50" : "";
}

}  // namespace waybill::mssql
