#include "clickhouse/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "clickhouse/http_transfer.h"
#include "clickhouse/zstd_stream.h"
#include "core/error.h"

namespace waybill::clickhouse {
namespace {

constexpr int kNotEnoughSpace = 243;

std::string percentEncode(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return encoded.get();
}

std::string readStart(ByteStream& body) {
  std::array<char, 4096> start{};
  size_t size = 0;
  while (size < start.size()) {
    const size_t read = body.read(start.data() + size, start.size() - size);
    if (read == 0) break;
    size += read;
  }
  return {start.data(), size};
}

/// The number that follows `label` in `text`, or 0.
uint64_t numberAfter(std::string_view label, const std::string& text) {
  const size_t found = text.find(label);
  return found == std::string::npos ? 0 : std::strtoull(text.c_str() + found + label.size(), nullptr, 10);
}

/// Too many queries, a query of that id still running, a socket's time-out, a network error, too many parts.
bool passesWithTime(int code) {
  return code == 202 || code == 216 || code == 209 || code == 210 || code == 252;
}

[[noreturn]] void throwRefusal(const Endpoint& endpoint, long status, const std::string& body) {
  const std::string message = findServerMessage(body);
  if (status == 401 || message.find("AUTHENTICATION_FAILED") != std::string::npos ||
      message.find("REQUIRED_PASSWORD") != std::string::npos) {
    throw Error(ErrorKind::Failed, fmt::format("{} refused the login of user {}; check the user and password",
                                               endpoint.describe(), endpoint.user));
  }
  const auto code = static_cast<int>(numberAfter("Code: ", message));
  const ErrorKind kind =
      (status >= 502 && status <= 504) || passesWithTime(code) ? ErrorKind::Transient : ErrorKind::Failed;
  const bool isFull = code == kNotEnoughSpace || message.find("No space left on device") != std::string::npos;
  const char* const advice = isFull ? "; make room on the server's disk, then run the same command" : "";
  if (!message.empty())
    throw ServerError(kind, fmt::format("{} says: {}{}", endpoint.describe(), message, advice), code);
  throw Error(kind, fmt::format("{} answered with HTTP status {} and no ClickHouse message; check that this "
                                "is the HTTP port (usually 8123, or 8443 with TLS)",
                                endpoint.describe(), status));
}

}  // namespace

std::string findServerMessage(std::string_view body) {
  const size_t marker = body.find("::Exception");
  if (marker == std::string_view::npos) return "";
  // The start of a message that follows half a block has been taken for the rest of that block.
  size_t start = body.rfind("Code: ", marker);
  if (start == std::string_view::npos) start = marker + 2;
  const std::string_view message = body.substr(start, 1000);
  // A syntax error goes on to quote the query, with any password that a table function in it has.
  if (message.starts_with("Code: 62.")) {
    const std::string_view place = message.substr(0, message.find('\n'));
    const size_t line = place.find("(line ");
    const size_t end = place.find(')', line);
    const bool isPlace =
        end != std::string_view::npos && place.find_first_not_of("(line,co 0123456789", line) == end;
    return fmt::format("Code: 62. Syntax error{}",
                       isPlace ? " " + std::string(place.substr(line, end + 1 - line)) : "");
  }
  return std::string(message.substr(0, std::min(message.find('\n'), message.find(" (version "))));
}

void HttpClient::Cleanup::operator()(void* multi) const {
  curl_multi_cleanup(multi);
}

HttpClient::HttpClient(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised == CURLE_OK) multi_.reset(curl_multi_init());
  if (multi_ == nullptr) throw Error(ErrorKind::Failed, "libcurl could not start");
}

void HttpClient::addSettings(const Settings& settings) {
  for (const auto& [name, value] : settings) added_[name] = value;
}

std::string HttpClient::urlFor(const Query& query) const {
  Settings arguments = query.settings;
  arguments.insert(added_.begin(), added_.end());
  arguments.insert(endpoint_.settings.begin(), endpoint_.settings.end());
  if (!endpoint_.database.empty()) arguments["database"] = endpoint_.database;
  if (!query.id.empty()) arguments["query_id"] = query.id;
  for (const auto& [name, value] : query.parameters) arguments["param_" + name] = escapeField(value);

  std::string url = fmt::format("{}://{}:{}/", endpoint_.tls == Tls::Off ? "http" : "https",
                                endpoint_.hostInUrl(), endpoint_.port.value_or(0));
  char separator = '?';
  for (const auto& [name, value] : arguments) {
    url += fmt::format("{}{}={}", std::exchange(separator, '&'), percentEncode(name), percentEncode(value));
  }
  return url;
}

bool HttpClient::wantsCompression() const {
  for (const Settings* settings : {&added_, &endpoint_.settings}) {
    if (const auto found = settings->find("enable_http_compression"); found != settings->end())
      return found->second != "0";
  }
  return !endpoint_.isLoopback();
}

std::unique_ptr<ByteStream> HttpClient::send(const Query& query, const Cancellation& cancellation) {
  return bodyOfSuccess(std::make_unique<HttpTransfer>(multi_.get(), endpoint_,
                                                      HttpTransfer::Request{.url = urlFor(query),
                                                                            .body = {query.sql, {}, false},
                                                                            .acceptZstd = wantsCompression(),
                                                                            .repeatable = true},
                                                      cancellation));
}

uint64_t HttpClient::execute(Query statement, std::span<const std::string_view> data,
                             const Cancellation& cancellation) {
  statement.settings["wait_end_of_query"] = "1";
  auto transfer = std::make_unique<HttpTransfer>(
      multi_.get(), endpoint_,
      HttpTransfer::Request{.url = urlFor(statement),
                            .body = {statement.sql, data, !data.empty() && wantsCompression()}},
      cancellation);
  transfer->awaitStatus();
  const std::string summary = transfer->header("X-ClickHouse-Summary");
  const std::unique_ptr<ByteStream> body = bodyOfSuccess(std::move(transfer));
  while (!readStart(*body).empty()) {
  }
  return numberAfter(R"("written_rows":")", summary);
}

std::unique_ptr<ByteStream> HttpClient::bodyOfSuccess(std::unique_ptr<HttpTransfer> transfer) const {
  const long status = transfer->awaitStatus();
  const bool fromClickHouse = !transfer->header("X-ClickHouse-Query-Id").empty();
  // Once progress has been sent in headers, the status can no longer tell.
  const bool failed = status != 200 || !transfer->header("X-ClickHouse-Exception-Code").empty();
  const bool marksItsEnd =
      !transfer->header("Transfer-Encoding").empty() || !transfer->header("Content-Length").empty();
  const bool compressed = transfer->header("Content-Encoding") == "zstd";

  std::unique_ptr<ByteStream> body = std::move(transfer);
  if (compressed) body = decompressZstd(std::move(body));
  if (failed || !fromClickHouse) throwRefusal(endpoint_, status, readStart(*body));
  if (!marksItsEnd) {
    throw Error(ErrorKind::Failed,
                fmt::format("{} sends replies that end only by closing the connection, so a cut would look "
                            "like the end; make the proxy in between speak HTTP/1.1 to both sides",
                            endpoint_.describe()));
  }
  return body;
}

}  // namespace waybill::clickhouse
