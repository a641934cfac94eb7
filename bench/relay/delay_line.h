#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <ostream>
#include <string>
#include <thread>

#include "socket.h"

namespace relay {

/// One direction of a connection: every byte arrives `delay` after it was sent, however many are under way.
class DelayLine {
 public:
  using Clock = std::chrono::steady_clock;

  /// Returns when `from` has ended. `copy`, if given, gets the bytes too.
  void run(const Socket& from, const Socket& to, Clock::duration delay, std::ostream* copy) {
    const std::jthread writer([&] { deliver(to); });
    std::string buffer(kReadBytes, '\0');
    for (size_t count = 1; count > 0;) {
      count = from.readSome(buffer.data(), buffer.size());
      Parcel parcel{Clock::now() + delay, buffer.substr(0, count)};
      if (copy) (*copy << parcel.bytes).flush();
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return bytesUnderWay_ < kMostBytesUnderWay; });
      bytesUnderWay_ += count;
      parcels_.push_back(std::move(parcel));
      changed_.notify_all();
    }
  }

 private:
  static constexpr size_t kReadBytes = 256 << 10;
  /// Passes 1.6 GB/s at 10 ms, and still lets a slow receiver hold the sender back.
  static constexpr size_t kMostBytesUnderWay = 16 << 20;

  struct Parcel {
    Clock::time_point due;
    std::string bytes;  ///< Empty at the end.
  };

  void deliver(const Socket& to) {
    for (;;) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !parcels_.empty(); });
      const Parcel parcel = std::move(parcels_.front());
      parcels_.pop_front();
      bytesUnderWay_ -= parcel.bytes.size();
      changed_.notify_all();
      lock.unlock();
      std::this_thread::sleep_until(parcel.due);
      if (parcel.bytes.empty()) return to.endWriting();
      to.write(parcel.bytes);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Parcel> parcels_;
  size_t bytesUnderWay_ = 0;
};

}  // namespace relay
