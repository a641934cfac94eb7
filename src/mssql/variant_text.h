#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"

namespace waybill::mssql {

/// Converts between a sql_variant's bytes on the wire and its text form, `decimal(5,2):12.50`, which
/// docs/sql-server.md defines. One thread at a time.
class VariantText {
 public:
  VariantText();
  ~VariantText();
  VariantText(const VariantText&) = delete;
  VariantText& operator=(const VariantText&) = delete;

  // Both throw BadValue. The result lives until the next call.

  Column decode(const Column& wire, size_t rows) { return convertAll(wire, rows, &VariantText::decodeOne); }
  /// Takes only the text that `decode` would give back.
  Column encode(const Column& text, size_t rows) { return convertAll(text, rows, &VariantText::encodeOne); }

 private:
  struct BaseType;
  using Convert = void (VariantText::*)(std::string_view, std::string&);

  Column convertAll(const Column& column, size_t rows, Convert convert);
  // These append to `out`.
  void decodeOne(std::string_view wire, std::string& out);
  void encodeOne(std::string_view text, std::string& out);

  /// `header` is the wire's bytes before the value.
  BaseType& baseTypeOf(std::string_view header);

  std::map<std::string, std::unique_ptr<BaseType>, std::less<>> baseTypes_;
  std::string scratch_;
  std::string bytes_;
  std::vector<size_t> ends_;
  std::vector<std::string_view> views_;
};

}  // namespace waybill::mssql
