#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/error.h"

namespace waybill::manifest {

/// The problems of one manifest file.
class Report {
 public:
  /// For a problem of the command line or the environment.
  static constexpr int kNoLine = 0;

  explicit Report(std::string path) : path_(std::move(path)) {}

  void add(int line, std::string_view message);
  bool empty() const { return messages_.empty(); }
  /// Once it is, further problems are not listed, and need not be looked for.
  bool full() const { return messages_.size() >= kMaxListed; }
  /// In the order of their lines.
  Problems problems() const;
  /// Throws one ErrorKind::Usage that lists them.
  void throwIfAny() const;

 private:
  static constexpr size_t kMaxListed = 200;

  std::string path_;
  std::multimap<int, std::string> messages_;
};

}  // namespace waybill::manifest
