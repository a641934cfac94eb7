#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "sets/set_report.h"

namespace waybill::cli {

/// A load's rows, rate and time left, after that many seconds.
std::string describeProgress(const Progress& progress, double seconds);
/// `noun` is what the set's loads are called.
std::string describeProgress(const sets::SetProgress& progress, std::string_view noun, double seconds);

/// Shows progress on stderr for as long as it lives: as one changing line on a terminal, and elsewhere as a
/// line now and then.
class ProgressLine {
 public:
  /// Gives the line, from the seconds so far. Called from another thread.
  using Describe = std::function<std::string(double)>;

  ProgressLine(Describe describe, bool quiet);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Prints a message without tangling it with the line. Thread-safe.
  void note(const std::string& message);

 private:
  using Clock = std::chrono::steady_clock;

  void show();
  void erase();
  std::string describe() const;

  const Describe describe_;
  const bool onTerminal_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable stop_;
  bool stopping_ = false;
  bool drawn_ = false;
  std::thread thread_;
};

}  // namespace waybill::cli
