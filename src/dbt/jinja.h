#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "dbt/graph.h"

namespace waybill::dbt {

/// The names that the Jinja of a model or macro uses. Comments, Jinja's strings, raw blocks and what is
/// printed into an SQL comment do not count. Nor does a variable that is printed into an SQL string.
struct JinjaNames {
  std::set<std::string> variables;  ///< Not attributes or keyword arguments.
  std::set<std::string> calls;      ///< Without the package or object before them.
};

JinjaNames jinjaNamesOf(std::string_view code);

/// A use of a variable or a macro.
struct JinjaUse {
  std::string name;
  std::string macro;  ///< The id of the macro that has it. Empty for the model's own code.
};

/// The uses of `names` in a model's code, and in the macros that it calls, however indirectly.
/// `macros` are the ids that dbt lists for the model, which may include those of hooks and materializations.
std::vector<JinjaUse> findUses(const manifest::Words& names, std::string_view code,
                               const std::vector<std::string>& macros, const Graph& graph);

}  // namespace waybill::dbt
