#pragma once

#include "core/buffer.h"
#include "core/text_codec.h"

namespace waybill {

/// A TextCodec for whole columns. A result lives until the next call, and no longer than the input. Its
/// values under NULL are unspecified. One thread at a time.
class TextColumnCodec {
 public:
  explicit TextColumnCodec(int codePage) : codePage_(codePage), codec_(codePage) {}

  /// Throws BadValue for the first value that would not come back as it is.
  Column encode(const Column& column, size_t rows, bool forbidsNul);
  /// Throws BadValue for the first value that is not valid in the code page.
  Column decode(const Column& column, size_t rows);

 private:
  template <class Convert>
  Column eachValue(const Column& column, size_t rows, char* out, Convert convert);

  int codePage_;
  TextCodec codec_;
  Buffer bytes_;
  Buffer views_;
};

}  // namespace waybill
