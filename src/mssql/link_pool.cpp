#include "mssql/link_pool.h"

#include "core/error.h"
#include "core/unicode.h"

namespace waybill::mssql {

std::unique_ptr<Link> LinkPool::take(std::chrono::milliseconds lockTimeout,
                                     const Cancellation& cancellation) {
  std::unique_ptr<Link> link = takeIdle(cancellation);
  if (!link) return std::make_unique<Link>(endpoint_, lockTimeout, cancellation);
  link->reuse(lockTimeout, cancellation);
  return link;
}

std::unique_ptr<Link> LinkPool::takeIdle(const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (std::unique_ptr<Link> link = idle_.take()) return link;
    if (opening_ <= waiting_) return nullptr;
    ++waiting_;
    opened_.wait_for(lock, Cancellation::kPollInterval);
    --waiting_;
    cancellation.check();
  }
}

void LinkPool::put(std::unique_ptr<Link> link) {
  if (!link) return;
  if (link->connection().wasLost()) {
    ++losses_;
    idle_.clear();
  } else if (link->connection().isOpen() && link->isReusable()) {
    idle_.put(std::move(link));
  }
}

void LinkPool::openAhead(size_t count, std::chrono::milliseconds lockTimeout) {
  const std::lock_guard lock(mutex_);
  for (; idle_.size() + opening_ < count; ++opening_)
    openers_.start([this, lockTimeout] { openOne(lockTimeout); });
}

void LinkPool::openOne(std::chrono::milliseconds lockTimeout) {
  std::unique_ptr<Link> link;
  try {
    link = std::make_unique<Link>(endpoint_, lockTimeout, openers_.cancellation());
    link->rehearseLock();
  } catch (const std::exception&) {
    link.reset();
  }
  const std::lock_guard lock(mutex_);
  put(std::move(link));
  --opening_;
  opened_.notify_all();
}

void LinkPool::withLink(const Cancellation& cancellation, const std::function<void(Link&)>& work) {
  lend(take(endpoint_.timeout, cancellation), work, *this);
}

/// The mutex is not held while asking, since that wait could not be cancelled.
template <class T, class Ask>
T LinkPool::remembered(std::map<std::string, T>& answers, const std::string& question, const Ask& ask) {
  std::unique_lock lock(mutex_);
  if (const auto known = answers.find(question); known != answers.end()) return known->second;
  lock.unlock();
  T answer = ask();
  lock.lock();
  return answers.emplace(question, std::move(answer)).first->second;
}

DatabaseInfo LinkPool::database(Link& link) {
  return remembered(database_, "", [&] { return readDatabase(link); });
}

std::optional<int> LinkPool::codePageOf(Link& link, const std::string& collation) {
  return remembered(codePages_, foldCase(collation), [&] { return readCodePage(link, collation); });
}

bool LinkPool::holds(const std::string& fact, const std::function<bool()>& check) {
  std::unique_lock lock(mutex_);
  if (facts_.contains(fact)) return true;
  lock.unlock();
  if (!check()) return false;
  lock.lock();
  facts_.insert(fact);
  return true;
}

}  // namespace waybill::mssql
