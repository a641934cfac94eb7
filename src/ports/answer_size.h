#pragma once

#include <cstddef>

namespace waybill {

/// Bounds an answer that is held whole as text: that of a catalog, the journal or a gate.
class AnswerSize {
 public:
  static constexpr size_t kMaxBytes = size_t{128} << 20;

  /// Call it for each value before keeping that. `bytes` includes any copy of the column's name.
  /// Throws ErrorKind::Failed once the answer is too large.
  void addValue(size_t bytes);
  /// For text that is not yet cut into values.
  void addText(size_t bytes);
  [[noreturn]] static void refuse();

 private:
  size_t bytes_ = 0;
};

}  // namespace waybill
