#include "cli/supervision.h"

#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "cli/commands.h"
#include "manifest/environment.h"

namespace waybill::cli {
namespace {

/// Nobody is left to kill an orphan that fails to stop, and it would keep its run from the next process.
constexpr std::chrono::seconds kOrphanGrace{10};

}  // namespace

bool isSupervised() {
  static const bool supervised = manifest::processEnvironment()("WAYBILL_SUPERVISED") == "1";
  return supervised;
}

void obeySupervisor(Cancellation& interruption) {
  if (!isSupervised()) return;
  std::thread([&interruption] {
    char byte = 0;
    while (read(STDIN_FILENO, &byte, 1) > 0) interruption.request();
    interruption.request();
    std::this_thread::sleep_for(kOrphanGrace);
    std::_Exit(exitCodeFor(ErrorKind::Interrupted));
  }).detach();
}

}  // namespace waybill::cli
