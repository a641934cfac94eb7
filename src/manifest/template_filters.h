#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace waybill::manifest {

/// Applies one of Jinja's or dpone's filters. It may stop early once the result is longer than `mostBytes`.
/// Throws ErrorKind::Usage for a filter that waybill lacks.
std::string applyFilter(std::string_view filter, const std::string& text,
                        const std::vector<std::string>& arguments, size_t mostBytes);

}  // namespace waybill::manifest
