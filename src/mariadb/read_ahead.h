#pragma once

#include <mysql.h>

#include <string_view>

namespace waybill::mariadb {

/// The next packet of a binary result if it is a row that has arrived whole, valid until the next read.
/// Otherwise empty, and the library must read it: this never waits, and leaves it all errors.
///
/// The library reads 16 KiB at a time and copies each packet twice. This takes rows where they lie in its
/// read-ahead cache, and refills that in large pieces.
std::string_view takeArrivedRow(MYSQL& mysql);

}  // namespace waybill::mariadb
