#include "replicate/log_hash.h"

#include <openssl/evp.h>

#include <utility>

#include "core/error.h"

namespace waybill::replicate {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error(ErrorKind::Failed, "OpenSSL could not compute a SHA-256");
}

}  // namespace

void Sha256::Free::operator()(evp_md_st* algorithm) const {
  EVP_MD_free(algorithm);
}

void Sha256::Free::operator()(evp_md_ctx_st* context) const {
  EVP_MD_CTX_free(context);
}

Sha256::Sha256() : algorithm_(EVP_MD_fetch(nullptr, "SHA256", nullptr)), context_(EVP_MD_CTX_new()) {
  require(algorithm_ && context_ && EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) == 1);
}

void Sha256::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

Sha256::Hex Sha256::finish() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, 32> bytes{};
  require(EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr) == 1 &&
          EVP_DigestInit_ex2(context_.get(), nullptr, nullptr) == 1);
  Hex hex;
  for (size_t i = 0; i < bytes.size(); ++i) {
    hex[2 * i] = kDigits[bytes[i] >> 4];
    hex[2 * i + 1] = kDigits[bytes[i] & 15];
  }
  return hex;
}

void BatchHash::add(std::string_view eventHash) {
  hash_.add(std::exchange(isEmpty_, false) ? "[\"" : "\",\"");
  hash_.add(eventHash);
}

std::string BatchHash::finish() {
  hash_.add(std::exchange(isEmpty_, true) ? "[]" : "\"]");
  const Sha256::Hex hex = hash_.finish();
  return {hex.begin(), hex.end()};
}

}  // namespace waybill::replicate
