#include "clickhouse/http_transfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace waybill::clickhouse {

HttpTransfer::HttpTransfer(CURLM* multi, const Endpoint& endpoint, Request request,
                           const Cancellation& cancellation)
    : multi_(multi), endpoint_(endpoint), cancellation_(cancellation), request_(std::move(request)) {
  CURL* const easy = easy_.get();
  if (easy == nullptr) throw std::bad_alloc();
  for (const char* line : {"Expect:", "Content-Type: text/plain",
                           request_.acceptZstd ? "Accept-Encoding: zstd" : "Accept-Encoding:",
                           request_.body.isCompressed() ? "Content-Encoding: zstd" : "Content-Encoding:"}) {
    headers_.reset(curl_slist_append(headers_.release(), line));
  }
  curl_easy_setopt(easy, CURLOPT_URL, request_.url.c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_POST, 1L);
  const size_t size = request_.body.size();
  curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                   request_.body.isCompressed() ? curl_off_t{-1} : static_cast<curl_off_t>(size));
  curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(std::min(size, kReadBytes)));
  curl_easy_setopt(easy, CURLOPT_READFUNCTION, onUpload);
  curl_easy_setopt(easy, CURLOPT_READDATA, this);
  curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, onRewind);
  curl_easy_setopt(easy, CURLOPT_SEEKDATA, this);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, onHeader);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, this);
  curl_easy_setopt(easy, CURLOPT_USERNAME, endpoint.user.c_str());
  curl_easy_setopt(easy, CURLOPT_PASSWORD, endpoint.password.reveal().c_str());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "waybill");
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
  curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, static_cast<long>(kReadBytes));
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(endpoint.connectTimeout.count()));
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, errorText_.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, onBody);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
  // Loopback traffic is not encrypted by default, so it must not leave the machine for a proxy.
  if (endpoint.isLoopback()) curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
  if (!endpoint.caFile.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, endpoint.caFile.c_str());
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  if (endpoint.tls == Tls::NoVerify) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  curl_multi_add_handle(multi_, easy);
}

HttpTransfer::~HttpTransfer() {
  curl_multi_remove_handle(multi_, easy_.get());
}

size_t HttpTransfer::onBody(char* bytes, size_t /*one*/, size_t size, void* self) {
  auto& transfer = *static_cast<HttpTransfer*>(self);
  // One call of libcurl goes on reading for as long as the socket has more, up to a hundred buffers.
  if (transfer.overflow_.size() >= transfer.overflowLimit_) {
    transfer.paused_ = true;
    return CURL_WRITEFUNC_PAUSE;
  }
  const size_t direct = std::min(size, transfer.room_ - transfer.delivered_);
  std::copy_n(bytes, direct, transfer.out_ + transfer.delivered_);
  transfer.delivered_ += direct;
  transfer.overflow_.append(bytes + direct, size - direct);
  return size;
}

size_t HttpTransfer::onHeader(char* bytes, size_t /*one*/, size_t size, void* self) {
  auto& transfer = *static_cast<HttpTransfer*>(self);
  transfer.lastSignOfLife_ = std::chrono::steady_clock::now();
  transfer.headersEnded_ = std::string_view(bytes, size).find_first_not_of("\r\n") == std::string_view::npos;
  return size;
}

size_t HttpTransfer::onUpload(char* out, size_t /*one*/, size_t room, void* self) {
  auto& transfer = *static_cast<HttpTransfer*>(self);
  transfer.lastSignOfLife_ = std::chrono::steady_clock::now();
  return transfer.request_.body.read(out, room).value_or(CURL_READFUNC_ABORT);
}

int HttpTransfer::onRewind(void* self, curl_off_t offset, int /*origin*/) {
  Request& request = static_cast<HttpTransfer*>(self)->request_;
  if (!request.repeatable || offset != 0) return CURL_SEEKFUNC_FAIL;
  request.body.rewind();
  return CURL_SEEKFUNC_OK;
}

void HttpTransfer::step(size_t overflowLimit) {
  overflowLimit_ = overflowLimit;
  if (std::exchange(paused_, false)) {
    if (const CURLcode code = curl_easy_pause(easy_.get(), CURLPAUSE_CONT); code != CURLE_OK) result_ = code;
    if (result_ || paused_) return;
  }
  int count = 0;
  if (const CURLMcode code = curl_multi_perform(multi_, &count); code != CURLM_OK) {
    throw Error(ErrorKind::Failed, fmt::format("libcurl failed: {}", curl_multi_strerror(code)));
  }
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    if (message->easy_handle == easy_.get()) result_ = message->data.result;
  }
  // Bytes that libcurl still holds for a finished transfer would be lost.
  if (paused_ && result_ == CURLE_OK) result_ = CURLE_PARTIAL_FILE;
}

void HttpTransfer::readAhead(size_t limit) {
  // The sender's kernel reports progress only once a good part of its buffer, up to 4 MiB, is free.
  constexpr size_t kNoticeableBytes = size_t{3} << 20;
  room_ = delivered_ = 0;
  overflow_.erase(0, std::exchange(overflowRead_, 0));
  for (const size_t enough = std::min(overflow_.size() + kNoticeableBytes, limit);
       !result_ && overflow_.size() < enough;) {
    const size_t before = overflow_.size();
    step(enough);
    if (overflow_.size() == before) return;
  }
}

void HttpTransfer::advance() {
  lastSignOfLife_ = std::chrono::steady_clock::now();
  while (!result_) {
    cancellation_.check();
    step(kReadBytes);
    if (result_ || delivered_ > 0 || !overflow_.empty()) return;
    if (std::chrono::steady_clock::now() > lastSignOfLife_ + endpoint_.timeout) {
      throw Error(
          ErrorKind::Transient,
          fmt::format("{} timed out: it sent nothing for {:g} s; `?timeout=` allows longer",
                      endpoint_.describe(), std::chrono::duration<double>(endpoint_.timeout).count()));
    }
    curl_multi_poll(multi_, nullptr, 0, static_cast<int>(Cancellation::kPollInterval.count()), nullptr);
  }
}

void HttpTransfer::throwIfFailed() const {
  if (!result_ || *result_ == CURLE_OK) return;
  ErrorKind kind = ErrorKind::Failed;
  std::string_view advice;
  switch (*result_) {
    case CURLE_PEER_FAILED_VERIFICATION:
      advice = "; name its authority with `?ca=FILE`, or use `?tls=no-verify`";
      break;
    case CURLE_SSL_CACERT_BADFILE: advice = "; check the file named by `?ca=`"; break;
    case CURLE_SSL_CONNECT_ERROR:
      advice = "; if this port has no TLS, use the one that has, or `?tls=off`";
      break;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
      advice = "; check that this is the HTTP port (usually 8123, or 8443 with TLS)";
      break;
    case CURLE_SEND_FAIL_REWIND:
      throw Error(ErrorKind::Transient,
                  fmt::format("the connection to {} failed: it ended without a reply", endpoint_.describe()));
    default: kind = ErrorKind::Transient;
  }
  throw Error(kind,
              fmt::format("the connection to {} failed: {}{}", endpoint_.describe(),
                          errorText_[0] != 0 ? errorText_.data() : curl_easy_strerror(*result_), advice));
}

long HttpTransfer::awaitStatus() {
  advance();
  if (overflow_.empty()) throwIfFailed();
  // libcurl takes a reply that is cut within its headers for a whole one.
  if (overflow_.empty() && !headersEnded_)
    throw Error(ErrorKind::Transient,
                fmt::format("the connection to {} failed: it ended within the headers of a reply",
                            endpoint_.describe()));
  long status = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::string HttpTransfer::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
}

size_t HttpTransfer::read(char* out, size_t room) {
  if (!overflow_.empty()) {
    const size_t size = overflow_.copy(out, room, overflowRead_);
    overflowRead_ += size;
    if (overflowRead_ == overflow_.size()) {
      overflow_.clear();
      overflowRead_ = 0;
    }
    return size;
  }
  out_ = out;
  room_ = room;
  delivered_ = 0;
  advance();
  if (delivered_ == 0) throwIfFailed();
  return delivered_;
}

}  // namespace waybill::clickhouse
