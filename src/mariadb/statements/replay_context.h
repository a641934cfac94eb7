#pragma once

#include "mariadb/statements/interpreter.h"
#include "mariadb/statements/parser.h"

namespace waybill::mariadb {

/// Fills in the settings, inputs and premises of a statement. Throws Unproven.
void addContext(waybill::Statement& statement, const LoggedStatement& logged, const Reading& reading);

/// Whether it numbered rows by AUTO_INCREMENT.
bool generatedIds(const LoggedStatement& logged);

/// Text of that character set as a literal that reads the same in any session.
std::string hexLiteral(std::string_view charset, std::string_view bytes);

}  // namespace waybill::mariadb
