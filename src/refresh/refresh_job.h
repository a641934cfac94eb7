#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "load/load_job.h"

namespace waybill::refresh {

struct ContractColumn {
  std::string name;
  std::string type;  ///< T-SQL, as the author typed it.
  bool notNull = false;
};

/// Each stops a refresh before it commits. Unset: no limit.
struct Budgets {
  std::optional<uint64_t> rows;         ///< Of one model's day.
  std::optional<uint64_t> shadowBytes;  ///< Newly written to a ClickHouse shadow; linked parts are free.
  std::optional<std::chrono::milliseconds> time;  ///< For one model's day.
};

/// How long replaced generations and the images of finished refreshes are kept.
struct Retention {
  std::chrono::milliseconds generations{std::chrono::hours{1}};
  std::chrono::milliseconds images{std::chrono::hours{24 * 7}};
};

/// A dbt model that passed every offline check. Its event times are UTC.
struct Model {
  std::string id;        ///< dbt's unique id, such as `model.shop.orders`.
  std::string sql;       ///< Compiled. It gives the rows of all days.
  std::string database;  ///< Of its relation in SQL Server.
  std::vector<ContractColumn> columns;
  std::vector<std::string> key;  ///< Spelled as in `columns`, with the event time.
  std::string eventTime;
  /// From the model's relation (`sourceTable`) to its ClickHouse table, with the profile's connections,
  /// table design, column options and limits. It has no window and no run id.
  LoadJob publication;
  Budgets budgets;
  Retention retention;
};

struct Workflow {
  std::string name;
  std::vector<Model> models;  ///< Parents before children, and otherwise by id. All in one database.
};

}  // namespace waybill::refresh
