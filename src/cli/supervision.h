#pragma once

#include "core/cancellation.h"

namespace waybill::cli {

/// Whether another program drives this process, which it says with WAYBILL_SUPERVISED=1. Messages are then
/// lines of JSON, and standard input is a pipe from that program.
bool isSupervised();

/// If so, a byte on standard input requests `interruption`, and so does its end, which means that the
/// supervisor has died. Unlike a signal, this may be repeated, and cannot come too early.
/// `interruption` must last as long as the process.
void obeySupervisor(Cancellation& interruption);

}  // namespace waybill::cli
