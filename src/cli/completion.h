#pragma once

#include <string>
#include <vector>

#include "cli/outline.h"

namespace waybill::cli {

std::vector<std::string> completedShells();

/// Completes commands, options and choices, and file names elsewhere. `shell` is among completedShells().
std::string completionScript(const std::string& shell, const Outline& program);

}  // namespace waybill::cli
