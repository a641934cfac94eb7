#include <fmt/core.h>

#include "manifest/choices.h"
#include "manifest/connection_id.h"
#include "manifest/sections.h"
#include "manifest/url.h"
#include "manifest/url_template.h"

namespace waybill::manifest {
Endpoint readEndpoint(const Field& side, Database assumed, const Environment& environment) {
  const Field url = side["url"];
  const Field id = side["connection_id"];
  const Field type = side["connection_type"];
  const std::optional<Database> declared = databaseNamed(side["type"].text());
  Endpoint endpoint{.kind = declared.value_or(assumed)};
  if (url.given() == id.given()) {
    side.complain(url.given() ? "takes url or connection_id, not both" : "needs url or connection_id");
    return endpoint;
  }
  if (url.given() && type.given()) type.complain("goes with connection_id, not with url");
  const Field& origin = url.given() ? url : id;
  if (origin.reported() || type.reported() || side["type"].reported()) return endpoint;

  Problems problems;
  try {
    const ConnectionParts parts = url.given() ? parseUrl(expandUrl(url.text(), environment))
                                              : partsOfId(id.text(), type.text(), environment);
    endpoint = buildEndpoint(parts, endpoint.kind, problems);
  } catch (const Error& error) {
    problems.add(error.what());
  }
  if (problems.empty() && declared && endpoint.kind != declared) {
    problems.add(fmt::format("the connection is to {}, but {} is {}; correct one", productName(endpoint.kind),
                             side["type"].path(), side["type"].text()));
  }
  for (const std::string& message : problems.messages()) origin.explain(message);
  return endpoint;
}

}  // namespace waybill::manifest
