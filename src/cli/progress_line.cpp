#include "cli/progress_line.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/page.h"
#include "core/number_text.h"

namespace waybill::cli {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kRedraw{200};
constexpr milliseconds kFirstLogLine{1000};
constexpr milliseconds kLongestLogPause{30'000};

}  // namespace

ProgressLine::ProgressLine(Describe describe, bool quiet)
    : describe_(std::move(describe)), onTerminal_(isatty(STDERR_FILENO) != 0) {
  if (!quiet) thread_ = std::thread([this] { show(); });
}

ProgressLine::~ProgressLine() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    erase();
  }
  stop_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void ProgressLine::note(const std::string& message) {
  const std::lock_guard lock(mutex_);
  erase();
  printMessage(message);
}

void ProgressLine::erase() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
  drawn_ = false;
}

void ProgressLine::show() {
  std::unique_lock lock(mutex_);
  milliseconds pause = onTerminal_ ? kRedraw : kFirstLogLine;
  while (!stop_.wait_for(lock, pause, [&] { return stopping_; })) {
    if (onTerminal_) {
      std::fputs(("\r" + describe() + "\x1b[K").c_str(), stderr);
      drawn_ = true;
    } else {
      printMessage(describe());
      pause = std::min(pause * 3 / 2, kLongestLogPause);
    }
  }
}

std::string ProgressLine::describe() const {
  return describe_(std::chrono::duration<double>(Clock::now() - start_).count());
}

std::string describeProgress(const sets::SetProgress& progress, std::string_view noun, double seconds) {
  if (progress.loads == 0) return fmt::format("admit: {:.0f} s so far", seconds);
  const uint64_t rows = progress.stagedRows();
  const size_t failures = progress.failures;
  return fmt::format(
      "{}: {} of {} done{}, {} rows, {} rows/s", noun, formatCount(progress.loadsDone),
      formatCount(progress.loads), failures == 0 ? "" : fmt::format(", {} failed", formatCount(failures)),
      formatCount(rows), formatCount(static_cast<uint64_t>(static_cast<double>(rows) / seconds)));
}

std::string describeProgress(const Progress& progress, double seconds) {
  const Phase phase = progress.phase;
  const uint64_t rows = progress.stagedRows;
  const uint64_t expected = std::max<uint64_t>(progress.expectedRows, rows);
  const std::string_view name = kPhaseNames.at(static_cast<size_t>(phase));
  if (phase != Phase::Stage)
    return fmt::format("{}: {}{:.0f} s so far", name, rows == 0 ? "" : formatCount(rows) + " rows, ",
                       seconds);

  const double rate = static_cast<double>(rows) / seconds;
  const bool known = progress.expectedRows > 0;
  std::string line =
      fmt::format("{}: {}{} rows, {} rows/s", name, formatCount(rows),
                  known ? " of " + formatCount(expected) : "", formatCount(static_cast<uint64_t>(rate)));
  // Before that, the time of admission and the chunks in flight would make it far too long.
  if (known && rows > 0 && (rows >= expected / 10 || seconds >= 30)) {
    const auto left = static_cast<uint64_t>(static_cast<double>(expected - rows) / rate);
    line += fmt::format(", {}:{:02} left", left / 60, left % 60);
  }
  return line;
}

}  // namespace waybill::cli
