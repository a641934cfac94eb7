#include "mssql/catalog.h"

#include <gtest/gtest.h>

namespace waybill::mssql {
namespace {

/// A row of sys.columns whose system type is varbinary.
CatalogColumn binaryColumn(const char* userTypeId) {
  TextRow row;
  row.add("name", "embedding");
  row.add("type_name", "varbinary");
  row.add("user_type_id", userTypeId);
  row.add("max_length", "20");
  for (const char* unset : {"precision", "scale", "collation_name", "code_page", "is_nullable", "is_identity",
                            "is_computed", "default_object_id", "is_ansi_padded", "generated_always_type",
                            "encryption_type", "is_hidden", "is_column_set", "column_id"})
    row.add(unset, std::nullopt);
  return columnsFrom({row}, Dialect::SqlServer).at(0);
}

TEST(Catalog, AVectorIsNotTakenForItsSystemType) {
  const CatalogColumn vector = binaryColumn("255");
  EXPECT_EQ(vector.typeName, "vector");
  EXPECT_FALSE(vector.type.has_value());
  for (const char* ownOrAlias : {"165", "257"})
    EXPECT_EQ(binaryColumn(ownOrAlias).type.value().declaration(), "varbinary(20)");
}

}  // namespace
}  // namespace waybill::mssql
