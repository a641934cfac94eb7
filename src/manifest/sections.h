#pragma once

#include <optional>
#include <vector>

#include "load/load_job.h"
#include "manifest/environment.h"
#include "manifest/field.h"
#include "manifest/run_values.h"

/// A reader for each part of a manifest, in the file named for it. They check what the schema cannot: which
/// keys are required and which go together. They report through the fields and carry on, so a result means
/// something only if the report stays empty.
namespace waybill::manifest {

/// `root` has been checked against the schema.
LoadJob readJob(const Field& root, const Invocation& invocation, Purpose purpose,
                const Environment& environment, Report& report);
/// For a manifest of one table.
void checkName(const Field& name, const std::string& selector);
/// `side` is `source` or `sink`, and `assumed` its database if neither `type` nor the connection says.
Endpoint readEndpoint(const Field& side, Database assumed, const Environment& environment);
std::optional<Window> readWindow(const Field& strategy, const RunValues& run);
bool isStream(const Field& strategy);
/// Nothing for a load.
std::optional<sets::StreamOptions> readStream(const Field& root);
/// Refuses a query that is cut to the run's interval when the window is wider.
void checkQueryCoversWindow(const Field& query, const Window& window, const RunValues& run);
/// Sets the columns and the rules, once the target is known.
void readColumns(const Field& root, LoadJob& job);
/// Sets how the target is created and written, once it is known.
void readDesign(const Field& sink, LoadJob& job);
std::vector<Gate> readGates(const Field& gates, const RunValues& run);
Limits readLimits(const Field& root);

}  // namespace waybill::manifest
