#pragma once

#include <fmt/core.h>

#include "core/error.h"
#include "core/number_text.h"

namespace waybill::tds {

/// A row has passed the limit of `Connection::setMaxRowBytes`.
class RowTooLarge : public Error {
 public:
  explicit RowTooLarge(size_t limit)
      : Error(ErrorKind::Failed,
              fmt::format("a row is larger than {}, its share of `memory_limit`; raise that limit",
                          formatBytes(limit))) {}
};

}  // namespace waybill::tds
