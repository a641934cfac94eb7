#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "clickhouse/byte_stream.h"
#include "clickhouse/request_body.h"
#include "core/cancellation.h"
#include "core/endpoint.h"

namespace waybill::clickhouse {

/// One POST and its reply. libcurl runs only inside `awaitStatus` and `read`, which is the backpressure.
class HttpTransfer : public ByteStream {
 public:
  struct Request {
    std::string url;
    RequestBody body;
    bool acceptZstd = false;
    /// libcurl sends a request again if a kept connection ends without a reply, though it may have run.
    bool repeatable = false;
  };

  HttpTransfer(CURLM* multi, const Endpoint& endpoint, Request request, const Cancellation& cancellation);
  ~HttpTransfer() override;
  HttpTransfer(const HttpTransfer&) = delete;
  HttpTransfer& operator=(const HttpTransfer&) = delete;

  long awaitStatus();
  /// After `awaitStatus`. Empty if the reply has no such header.
  std::string header(const char* name) const;
  size_t read(char* out, size_t room) override;
  void readAhead(size_t limit) override;

 private:
  static constexpr size_t kReadBytes = size_t{256} * 1024;

  static size_t onBody(char* bytes, size_t /*one*/, size_t size, void* self);
  static size_t onHeader(char* bytes, size_t /*one*/, size_t size, void* self);
  static size_t onUpload(char* out, size_t /*one*/, size_t room, void* self);
  static int onRewind(void* self, curl_off_t offset, int /*origin*/);
  /// Lets libcurl do what it can without waiting, until `overflow_` holds that many bytes.
  void step(size_t overflowLimit);
  /// Runs libcurl until some of the body has come, or the transfer has ended.
  void advance();
  void throwIfFailed() const;

  CURLM* multi_;
  const Endpoint& endpoint_;
  const Cancellation& cancellation_;
  Request request_;
  std::chrono::steady_clock::time_point lastSignOfLife_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::array<char, CURL_ERROR_SIZE> errorText_{};
  std::optional<CURLcode> result_;
  bool headersEnded_ = false;

  // The body goes straight to the reader's memory; what does not fit waits in `overflow_`.
  char* out_ = nullptr;
  size_t room_ = 0;
  size_t delivered_ = 0;
  std::string overflow_;
  size_t overflowRead_ = 0;
  size_t overflowLimit_ = 0;
  bool paused_ = false;
};

}  // namespace waybill::clickhouse
