// The rows of MariaDB's binary protocol. An input is a line with the types of the columns, a byte for the
// form of each, then a record for each row.

#include "mariadb/row_decoder.h"
#include "mariadb_columns.h"
#include "mssql/tds/wire.h"
#include "values.h"

namespace waybill::fuzz {

using mariadb::WireForm;

void parse(std::string_view input) {
  std::vector<mariadb::WireColumn> wire;
  std::vector<ColumnType> types;
  for (const mariadb::CatalogColumn& column : columnsOf(takeUpTo('\n', input))) {
    const mariadb::DataType& declared = column.dataType.value();
    const auto form = static_cast<WireForm>(takeChoice(input) % (static_cast<int>(WireForm::Null) + 1));
    wire.push_back({column.name, form, declared.isUnsigned,
                    declared.charset.empty() ? nullptr : &charsetNamed(declared.charset)});
    types.push_back(column.values.value());
  }
  mariadb::RowDecoder decoder(wire, types);
  if (input.empty()) return;
  while (!input.empty()) decoder.add(takeRecord(input));
  useValues(types, decoder.decode());
}

std::vector<std::string> seeds() {
  using tds::wire::counted;
  using tds::wire::hex;
  const std::tuple<std::string, WireForm, std::string> columns[] = {
      {"tinyint", WireForm::Int8, hex("80")},
      {"year", WireForm::Int16, hex("EA07")},
      {"mediumint unsigned zerofill", WireForm::Int32, hex("FFFFFF00")},
      {"bigint unsigned", WireForm::Int64, hex("FFFFFFFFFFFFFFFF")},
      {"float(7,2)", WireForm::Float, hex("0000C03F")},
      {"double precision", WireForm::Double, hex("000000000000F83F")},
      {"decimal(18,4)", WireForm::Counted, counted("-12345678901234.5678", 1)},
      {"decimal(38,10)", WireForm::Counted, counted("12345678901234567890.0000000001", 1)},
      {"decimal(65,2)", WireForm::Counted, counted("0012.50", 1)},
      {"date", WireForm::DateTime, hex("04 EA07 02 1F")},
      {"datetime(6)", WireForm::DateTime, hex("0B EA07 09 0A 17 3B 3A 40E20100")},
      {"timestamp", WireForm::DateTime, hex("07 EA07 09 0A 17 3B 3A")},
      {"time(3)", WireForm::Time, hex("0C 01 22000000 16 3B 3B E8030000")},
      {"uuid", WireForm::Counted, counted("123e4567-e89b-12d3-a456-426614174000", 1)},
      {"enum('it''s','\\n') charset utf8mb4", WireForm::Counted, counted("it's", 1)},
      {"text character set latin1", WireForm::Counted, hex("FC 0300 61C3A9")},
      {"char(2) collate utf32_bin", WireForm::Counted, hex("04 0001F600")},
      {"blob /*M!100301 COMPRESSED*/", WireForm::Counted, hex("FD 010000 00")},
  };
  std::vector<std::string> all;
  for (const auto& [type, form, value] : columns) {
    all.push_back(type + ";int\n" + static_cast<char>(form) + static_cast<char>(WireForm::Int32) +
                  counted(hex("00 00") + value + hex("01000000"), 2) + counted(hex("00 0C"), 2));
  }
  return all;
}

}  // namespace waybill::fuzz
