#pragma once

#include "manifest/document.h"
#include "manifest/report.h"

/// The part of Jinja that batch manifests use: `{{ name }}` and `{{ section.key }}`, with filters.
/// The run's tokens are left for later. A template that is a whole value may stand for a list or a map.
namespace waybill::manifest {

// Both add to `work` about as many bytes as they went through.

/// Names are looked up in `variables`, and then in the manifest itself.
YamlNode fillTemplates(const YamlNode& manifest, const YamlNode& variables, Report& report, size_t& work);

/// Fills in what variables say about each other, and leaves unknown names as they are.
YamlNode fillKnownTemplates(const YamlNode& variables, Report& report, size_t& work);

}  // namespace waybill::manifest
