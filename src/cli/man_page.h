#pragma once

#include <string>

#include "cli/outline.h"

namespace waybill::cli {

/// waybill(1), in roff.
std::string manPage(const Outline& program);

}  // namespace waybill::cli
