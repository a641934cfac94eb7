#pragma once

// For a step that publishes rows and cannot share a transaction with the journal. The receipt is first
// committed to the run's row as pending, then comes the step, and then the receipt is confirmed. Whoever
// finds it pending while nobody holds the run's commit lock looks for the step's trace, and so decides.

#include <string>

#include "core/table_name.h"
#include "mariadb/link.h"
#include "ports/run_record.h"

namespace waybill::mariadb {

/// What shows that the step was taken.
enum class Trace {
  Rename,  ///< The run's new table is gone, and the target is there.
  Mark,    ///< The run's mark table has a row.
};

/// The session that takes the step must hold the commit lock. False once the run has lost its fence.
bool pendReceipt(Connection& connection, const TableName& target, const RunRecord& run,
                 const Receipt& receipt, Trace trace);

/// One request that commits the open transaction, runs `statement`, and confirms the receipt. The step is the
/// statement, or the commit itself.
void commitAndConfirm(Link& link, const std::string& runKey, const std::string& statement);

/// Waits for a step that is under way, and then confirms or withdraws the run's pending receipt, if any.
/// After an exception, destroy the link.
void settleReceipt(Link& link, const TableName& target, const std::string& runKey);

}  // namespace waybill::mariadb
