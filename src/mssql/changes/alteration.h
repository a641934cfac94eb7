#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mssql/sql_type.h"

namespace waybill::mssql::changes {

/// What the text of an ALTER TABLE says about the values of a table.
struct AlterationEffects {
  struct NewType {
    std::string column;           ///< In lower case.
    std::optional<SqlType> type;  ///< Unset if it is not spelled as we spell it.
  };

  std::vector<NewType> newTypes;
  bool mayDropColumn = false;
  bool movesRows = false;  ///< In or out of the table, without logging them.
};

AlterationEffects effectsOf(std::string_view command);

}  // namespace waybill::mssql::changes
