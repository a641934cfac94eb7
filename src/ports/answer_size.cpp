#include "ports/answer_size.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/number_text.h"

namespace waybill {

void AnswerSize::addValue(size_t bytes) {
  // Its two strings, and its part of a row and of the allocator's bookkeeping.
  constexpr size_t kBytesPerValue = 100;
  addText(bytes + kBytesPerValue);
}

void AnswerSize::addText(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMaxBytes) refuse();
}

void AnswerSize::refuse() {
  throw Error(ErrorKind::Failed,
              fmt::format("the answer to a query of the catalog, the journal or a gate is larger than {}",
                          formatBytes(kMaxBytes)));
}

}  // namespace waybill
