#include "mssql/tds/collation.h"

#include <algorithm>
#include <initializer_list>

#include "core/column_type.h"

namespace waybill::tds {
namespace {

constexpr uint8_t kUtf8Flag = 0x04;

bool isIn(int id, std::initializer_list<int> ids) {
  return std::ranges::count(ids, id) != 0;
}

/// The collations whose names start with SQL_ have a sort id, which overrules their locale.
int codePageOfSortId(int id) {
  const auto within = [id](int first, int last) { return id >= first && id <= last; };
  if (within(30, 35)) return 437;
  if (within(40, 49) || within(55, 62)) return 850;
  if (within(80, 98)) return 1250;
  if (within(104, 108)) return 1251;
  if (within(112, 124)) return 1253;
  if (within(128, 130)) return 1254;
  if (within(136, 138)) return 1255;
  if (within(144, 146)) return 1256;
  if (within(152, 160)) return 1257;
  if (isIn(id, {192, 193, 200})) return 932;
  if (isIn(id, {194, 195, 201})) return 949;
  if (isIn(id, {196, 197, 202})) return 950;
  if (isIn(id, {198, 199, 203})) return 936;
  return within(204, 206) ? 874 : 1252;
}

int codePageOfLocale(int locale) {
  // Chinese, Serbian, Bosnian, Azeri and Uzbek have two scripts, which the upper bits tell apart.
  if (isIn(locale, {0x0804, 0x1004})) return 936;
  if (isIn(locale, {0x0C1A, 0x1C1A, 0x201A, 0x082C, 0x0843})) return 1251;
  const int language = locale & 0x3FF;
  if (isIn(language, {0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24, 0x42})) return 1250;
  if (isIn(language, {0x02, 0x19, 0x22, 0x23, 0x28, 0x2F, 0x3F, 0x40, 0x44, 0x50, 0x6D, 0x85})) return 1251;
  if (isIn(language, {0x1F, 0x2C, 0x43})) return 1254;
  if (isIn(language, {0x01, 0x20, 0x29, 0x80, 0x8C})) return 1256;
  if (isIn(language, {0x25, 0x26, 0x27})) return 1257;
  switch (language) {
    case 0x04: return 950;
    case 0x08: return 1253;
    case 0x0D: return 1255;
    case 0x11: return 932;
    case 0x12: return 949;
    case 0x1E: return 874;
    case 0x2A: return 1258;
    default: return 1252;
  }
}

}  // namespace

int codePageOf(const Collation& collation) {
  if ((collation[3] & kUtf8Flag) != 0) return ColumnType::kUtf8;
  return collation[4] != 0 ? codePageOfSortId(collation[4])
                           : codePageOfLocale(collation[1] << 8 | collation[0]);
}

}  // namespace waybill::tds
