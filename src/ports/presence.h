#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <string>

namespace waybill {

/// The locks by which a journal shows that this process owns its runs, from one connection to the next.
class Presence {
 public:
  /// Longer than anyone's look at whether an owner is connected.
  static constexpr std::chrono::milliseconds kWait{1000};

  /// By the present connection.
  const std::set<std::string>& held() const { return held_; }
  bool isWanted() const { return !held_.empty() || !lost_.empty(); }

  void noteTaken(const std::string& lock) { held_.insert(lock); }
  void noteNewConnection() { lost_.merge(held_); }

  /// Asks for those that an earlier connection held. It goes on holding them until the server notices its
  /// loss, so `tryLock` may fail for a while.
  void regain(const std::function<bool(const std::string&)>& tryLock) {
    for (const std::string& lock : std::set(lost_)) {
      if (tryLock(lock)) held_.insert(lost_.extract(lock));
    }
  }

 private:
  std::set<std::string> held_;
  std::set<std::string> lost_;
};

}  // namespace waybill
