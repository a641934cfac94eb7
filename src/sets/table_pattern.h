#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"
#include "sets/servers.h"

namespace waybill::sets {

struct TablePattern {
  TableName table;
  bool wild = false;  ///< In the name, `*` stands for any characters and `?` for one.
};

inline bool standForMany(const std::vector<TablePattern>& patterns) {
  return patterns.size() > 1 || (!patterns.empty() && patterns[0].wild);
}

bool matchesWildcards(std::string_view pattern, std::string_view text);

/// The tables that the patterns name, each once and in their order. Wildcards match the tables of the server
/// and `others`, and ignore letter case in SQL Server. Throws ErrorKind::Usage if one matches nothing.
std::vector<TableName> findTables(const std::vector<TablePattern>& patterns, const Endpoint& endpoint,
                                  Servers& servers, const std::vector<TableName>& others,
                                  const Cancellation& cancellation);

}  // namespace waybill::sets
