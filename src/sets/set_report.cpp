#include "sets/set_report.h"

#include <fmt/core.h>

#include <algorithm>

namespace waybill::sets {

LoadFailure failureOf(const std::exception& error, std::string advice) {
  const auto* known = dynamic_cast<const Error*>(&error);
  return {known == nullptr ? ErrorKind::Failed : known->kind(), error.what(), std::move(advice)};
}

TableStatus TableReport::status() const {
  if (failure) return TableStatus::Failed;
  if (publications.empty()) return TableStatus::NotStarted;
  return countPublications(false) == 0 ? TableStatus::Skipped : TableStatus::Published;
}

std::string TableReport::describeFailure(std::string_view separator) const {
  const bool isWindow = loads > 1 && failedScope;
  const std::string window = isWindow ? fmt::format(", window {} of {} ({})", publications.size() + 1, loads,
                                                    failedScope->describe())
                                      : "";
  // The advice speaks of the load that failed, and earlier windows did change the target.
  return fmt::format("{}{}: {}{}{}{}", target, window, failure->message, separator,
                     isWindow ? "In that window: " : "", failure->advice);
}

size_t TableReport::countPublications(bool skipped) const {
  return std::ranges::count(publications, skipped, &Publication::skipped);
}

uint64_t TableReport::countRows(bool skipped) const {
  uint64_t rows = 0;
  for (const Publication& publication : publications)
    rows += publication.skipped == skipped ? publication.receipt.rows : 0;
  return rows;
}

size_t SetReport::count(TableStatus status) const {
  return std::ranges::count(tables, status, &TableReport::status);
}

uint64_t SetReport::countRows(bool skipped) const {
  uint64_t rows = 0;
  for (const TableReport& table : tables) rows += table.countRows(skipped);
  return rows;
}

SetProgress::Watch::Watch(SetProgress& set, const Progress& load) : set_(set), load_(load) {
  const std::lock_guard lock(set_.mutex_);
  set_.running_.insert(&load_);
}

SetProgress::Watch::~Watch() {
  const std::lock_guard lock(set_.mutex_);
  set_.running_.erase(&load_);
  set_.earlierRows_ += load_.stagedRows;
}

uint64_t SetProgress::stagedRows() const {
  const std::lock_guard lock(mutex_);
  uint64_t rows = earlierRows_;
  for (const Progress* load : running_) rows += load->stagedRows;
  return rows;
}

}  // namespace waybill::sets
