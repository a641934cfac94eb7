#pragma once

#include <string>

namespace waybill {

/// Whether `sql` has the name as a word of its own that is not a function's.
bool mentionsColumn(const std::string& sql, const std::string& column);

}  // namespace waybill
