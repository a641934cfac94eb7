#pragma once

#include <string>
#include <string_view>

#include "core/numbers.h"
#include "mssql/tds/parameter.h"

namespace waybill::mssql::changes {

/// A log sequence number: binary(10), read as a big-endian number. 0 stands for none.
using Lsn = UInt128;

Lsn lsnOfBytes(std::string_view bytes);
tds::Parameter lsnParameter(Lsn lsn);

/// Sets `token` to `0x` and 20 lower-case hex digits.
void spellLsn(Lsn lsn, std::string& token);
std::string tokenOf(Lsn lsn);
/// Throws unless it is such a token, in either letter case.
Lsn lsnOfToken(std::string_view token);

/// Appends the last `digits` hex digits of `number`.
void appendHex(std::string& text, UInt128 number, size_t digits);

}  // namespace waybill::mssql::changes
