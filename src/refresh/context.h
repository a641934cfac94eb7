#pragma once

#include <functional>
#include <optional>
#include <string>

#include "load/load_report.h"
#include "load/retry.h"
#include "ports/refresh_store.h"
#include "refresh/refresh_report.h"
#include "sets/servers.h"

namespace waybill::refresh {

/// What every step of a command works with. The arguments must outlive it.
class Context {
 public:
  using Note = std::function<void(const std::string&)>;

  Context(RefreshStore& store, sets::Servers& servers, Report& report, Note note, const Cancellation& user)
      : store_(store), servers_(servers), report_(report), note_(std::move(note)), user_(user) {}

  sets::Servers& servers() { return servers_; }
  Report& report() { return report_; }
  /// A line for the user.
  const Note& note() const { return note_; }
  const Cancellation& user() const { return user_; }
  /// For what leaves the records true. Once the user has cancelled, it gives a moment more.
  const Cancellation& patience();
  RefreshStore& store();

  /// Calls `call()`, and again after a transient error.
  template <class Call>
  auto retried(Call call) {
    return withRetries(
        patience(), [&](uint32_t) { return call(); }, [](const Error&) {});
  }
  /// Calls a method of the store, with retries.
  template <class Method, class... Arguments>
  auto ask(Method method, const Arguments&... arguments) {
    return retried([&] { return (store().*method)(arguments...); });
  }

  /// Turns a failure of `work` into a warning that starts with `otherwise`. False if it failed.
  bool tidy(std::string_view otherwise, const std::function<void()>& work);
  /// Adds a failure of `work` to the report. False if it failed.
  bool attempt(const std::string& model, const std::function<void()>& work);

 private:
  RefreshStore& store_;
  sets::Servers& servers_;
  Report& report_;
  const Note note_;
  const Cancellation& user_;
  std::optional<Cancellation> patience_;
};

}  // namespace waybill::refresh
