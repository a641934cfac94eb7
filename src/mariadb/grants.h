#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"

namespace waybill::mariadb {

/// What a user may do, itself, through its role or as PUBLIC. Privileges on single columns do not count.
class Grants {
 public:
  Grants() = default;
  /// From the lines of SHOW GRANTS.
  explicit Grants(const std::vector<std::string>& lines);

  /// A table without a name stands for its whole database, and one without a schema for the server.
  bool allow(std::string_view privilege, const TableName& table) const;
  /// The statement that grants those of `privileges` that are missing. Empty if none is.
  std::string missing(std::initializer_list<std::string_view> privileges, const TableName& table) const;

 private:
  struct Grant {
    std::set<std::string, std::less<>> privileges;
    TableName on;  ///< Without a name, its schema is a LIKE pattern.
  };

  std::vector<Grant> grants_;
  std::string user_;
};

}  // namespace waybill::mariadb
