#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_st;
struct evp_md_ctx_st;

namespace waybill::replicate {

/// One SHA-256 after another. One thread at a time.
class Sha256 {
 public:
  using Hex = std::array<char, 64>;

  Sha256();

  void add(std::string_view bytes);
  /// In lower case. What is added next starts a new hash.
  Hex finish();

 private:
  struct Free {
    void operator()(evp_md_st* algorithm) const;
    void operator()(evp_md_ctx_st* context) const;
  };

  std::unique_ptr<evp_md_st, Free> algorithm_;
  std::unique_ptr<evp_md_ctx_st, Free> context_;
};

/// dpone's `batch_hash`: that of the JSON list of the events' hashes.
class BatchHash {
 public:
  void add(std::string_view eventHash);
  /// Ends the list.
  std::string finish();

 private:
  Sha256 hash_;
  bool isEmpty_ = true;
};

}  // namespace waybill::replicate
