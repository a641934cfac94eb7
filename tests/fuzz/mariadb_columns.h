#pragma once

#include <string>
#include <vector>

#include "mariadb/catalog.h"
#include "mariadb/charset.h"
#include "target.h"

namespace waybill::fuzz {

/// From declarations with `;` between them. All take NULL.
inline std::vector<mariadb::CatalogColumn> columnsOf(std::string_view declarations) {
  std::vector<mariadb::CatalogColumn> columns;
  do {
    mariadb::CatalogColumn& column = columns.emplace_back(mariadb::CatalogColumn{
        .name = "c", .declaredType = std::string(takeUpTo(';', declarations)), .nullable = true});
    column.interpret(101119);
    if (!column.values) throw Error(ErrorKind::Usage, "an unknown type");
  } while (!declarations.empty());
  return columns;
}

/// Any that is not an encoding of Unicode has the characters that take one or two bytes in UTF-8.
inline const mariadb::Charset& charsetNamed(const std::string& name) {
  static const std::vector<mariadb::Charset> kCharsets = [] {
    const std::string repertoire = mariadb::Charset::repertoire();
    std::string stored;
    for (std::string_view rest = repertoire; !rest.empty(); stored += '\n') {
      const std::string_view character = takeUpTo('\n', rest);
      stored += character.size() <= 2 ? character : "?";
    }
    std::vector<mariadb::Charset> all;
    for (const char* unicode : {"utf8mb4", "ucs2", "utf16", "utf16le", "utf32"}) all.emplace_back(unicode);
    all.emplace_back("table", stored, stored);
    return all;
  }();
  return *std::find_if(kCharsets.begin(), kCharsets.end() - 1,
                       [&](const mariadb::Charset& charset) { return charset.name() == name; });
}

}  // namespace waybill::fuzz
