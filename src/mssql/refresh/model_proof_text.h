#pragma once

// What the text of a query, a view or a function reads. Asks no server.

#include <string>
#include <string_view>
#include <vector>

#include "core/table_name.h"

namespace waybill::mssql {

struct Reference {
  enum class Kind {
    Certain,
    Possible,  ///< If there is no such object, it is a method or a common table expression.
    BareCall,  ///< A function without a schema, which on Microsoft's server is always built in.
  };

  Kind kind = Kind::Certain;
  std::string database;  ///< Empty: the current one.
  TableName name;

  std::string describe() const;
};

struct Reading {
  std::vector<Reference> references;
  /// Why the references may not be all, or the text is no model. Each continues "it ...", with what to do.
  std::vector<std::string> objections;
};

/// `procedural` is for a function that may have several statements.
Reading readDefinition(std::string_view sql, bool procedural);

/// Also objects unless the text is one SELECT that changes nothing.
Reading readModel(std::string_view sql);

}  // namespace waybill::mssql
