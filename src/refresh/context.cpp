#include "refresh/context.h"

#include <fmt/core.h>

namespace waybill::refresh {
namespace {

constexpr std::chrono::milliseconds kCleanupPatience{2000};

}  // namespace

const Cancellation& Context::patience() {
  if (!user_.requested()) return user_;
  return patience_ ? *patience_ : patience_.emplace(kCleanupPatience);
}

RefreshStore& Context::store() {
  store_.setCancellation(patience());
  return store_;
}

bool Context::tidy(std::string_view otherwise, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    report_.warnings.push_back(fmt::format("{}: {}", otherwise, error.what()));
    return false;
  }
}

bool Context::attempt(const std::string& model, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Blocked& refusal) {
    report_.failures.push_back({refusal.kind(), std::string(refusal.code()), model, refusal.what()});
  } catch (const Error& error) {
    report_.failures.push_back({error.kind(), "", model, error.what()});
  }
  return false;
}

}  // namespace waybill::refresh
