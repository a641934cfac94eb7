#pragma once

#include <string_view>
#include <vector>

#include "mariadb/catalog.h"
#include "mariadb/row_decoder.h"
#include "mariadb/statement.h"

namespace waybill::mariadb {

/// While it lives, the server sends text as it is stored, and says in which character set. Its own
/// conversion would turn what it cannot convert into `?`.
class StoredText {
 public:
  explicit StoredText(Connection& connection);
  ~StoredText();
  StoredText(const StoredText&) = delete;
  StoredText& operator=(const StoredText&) = delete;

 private:
  Connection& connection_;
};

/// How the columns of a statement travel. May ask the server for character sets.
std::vector<WireColumn> wireColumnsOf(Connection& connection, const Statement& statement);

/// The columns that a SELECT would give, without running it.
std::vector<CatalogColumn> describeSelect(Connection& connection, std::string_view sql);

}  // namespace waybill::mariadb
