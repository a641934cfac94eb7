#pragma once

#include "manifest/document.h"
#include "manifest/report.h"
#include "manifest/schema.h"

namespace waybill::manifest {

/// Reports each key and value that the schema does not allow, and marks it as `reported`. Every other value
/// then has the shape of its kind and parses; choices are in lower case.
void checkAgainstSchema(const Key& schema, YamlNode& root, Report& report);

}  // namespace waybill::manifest
