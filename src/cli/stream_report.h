#pragma once

#include "cli/page.h"
#include "replicate/replicate.h"

namespace waybill::cli {

/// In snake case.
std::string_view nameOf(replicate::StreamState state);

/// How far behind the table may be by now: its last lag, and the time since that was seen.
std::optional<double> lagSecondsOf(const replicate::TableProgress& table);

/// What a replication has done.
std::string streamReport(const std::vector<replicate::TableProgress>& tables, Format format);

/// Tells what happens on stderr, as text or as lines of JSON. Thread-safe.
class StreamLog {
 public:
  /// Text tells of each batch only if it `follows`. A `quiet` log has warnings and errors only.
  StreamLog(bool asJson, bool follows, bool quiet) : asJson_(asJson), follows_(follows), quiet_(quiet) {}

  void event(replicate::Monitor::Event event, const replicate::TableProgress& table,
             const std::string& message) const;
  /// A sign of life, in JSON only.
  void progress(const replicate::TableProgress& table) const;
  /// These two concern all the tables.
  void warning(const std::string& message) const { write("warning", "warning", nullptr, message); }
  void error(const std::string& message) const { write("error", "failure", nullptr, message); }

 private:
  void write(std::string_view level, std::string_view event, const replicate::TableProgress* table,
             const std::string& message) const;

  const bool asJson_;
  const bool follows_;
  const bool quiet_;
};

}  // namespace waybill::cli
