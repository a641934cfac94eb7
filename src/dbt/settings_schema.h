#pragma once

#include "manifest/schema.h"

// Each is a Section. A key that a load's manifest has too is taken from its schema.

namespace waybill::dbt {

/// The profile file.
const manifest::Key& profileFileSchema();
/// What stands at a model's `meta.dpone.publish`.
const manifest::Key& publishSchema();

}  // namespace waybill::dbt
