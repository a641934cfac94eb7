#pragma once

#include <string>

namespace waybill::manifest {

/// The keys of schema.h as a JSON Schema, draft 7. It passes whatever the parser passes. The parser also
/// checks rules between keys, and the range of a value that is written as text.
std::string jsonSchema();

}  // namespace waybill::manifest
