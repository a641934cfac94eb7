#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/json.h"
#include "manifest/connections.h"
#include "wiring/server_at.h"

namespace waybill::cli {

int pingCommand(const std::string& url, Format format, const Cancellation& cancellation) {
  const Endpoint endpoint = manifest::resolveEndpoint(url, std::nullopt, manifest::processEnvironment());
  const auto start = std::chrono::steady_clock::now();
  const ServerIdentity result = serverAt(endpoint)->ping(cancellation);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  const bool checked = endpoint.tls == Tls::Verify || endpoint.tls == Tls::Strict;
  const std::string_view tls = !result.encrypted ? "off" : checked ? "verified" : "unverified";

  if (format == Format::Json) {
    printResult(toText(
        {{"url", endpoint.describe()}, {"server", result.version}, {"tls", tls}, {"seconds", seconds}}));
    return kDone;
  }
  Page page(format);
  page.paragraph(
      fmt::format("{}: {}, TLS {}, {:.0f} ms", endpoint.describe(), result.version, tls, seconds * 1000));
  printResult(page.text());
  return kDone;
}

}  // namespace waybill::cli
