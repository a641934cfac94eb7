#include "mssql/tds/tls_session.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>

#include "mssql/tds/address.h"
#include "mssql/tds/wire_error.h"

namespace waybill::tds {
namespace {

constexpr std::array<unsigned char, 8> kStrictProtocol{7, 't', 'd', 's', '/', '8', '.', '0'};

std::string takeOpenSslError() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return systemMessage(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

void require(bool succeeded) {
  if (!succeeded) throw WireError(ErrorKind::Failed, "cannot set up TLS: " + takeOpenSslError());
}

int readIncoming(BIO* bio, char* to, size_t room, size_t* size) {
  std::string_view& incoming = static_cast<TlsSession::Buffers*>(BIO_get_data(bio))->incoming;
  BIO_clear_retry_flags(bio);
  if (incoming.empty()) {
    BIO_set_retry_read(bio);
    return 0;
  }
  *size = incoming.copy(to, room);
  incoming.remove_prefix(*size);
  return 1;
}

int writeOutgoing(BIO* bio, const char* from, size_t size, size_t* written) {
  try {
    static_cast<TlsSession::Buffers*>(BIO_get_data(bio))->outgoing.append(from, size);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  *written = size;
  return 1;
}

const BIO_METHOD* buffersMethod() {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "TDS");
    require(method != nullptr);
    BIO_meth_set_read_ex(method, readIncoming);
    BIO_meth_set_write_ex(method, writeOutgoing);
    BIO_meth_set_ctrl(method,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  return kMethod;
}

/// Parsing the system's certificates takes tens of milliseconds, so all connections share them.
X509_STORE* systemTrustStore() {
  static X509_STORE* const kStore = [] {
    X509_STORE* store = X509_STORE_new();
    require(store != nullptr && X509_STORE_set_default_paths(store) == 1);
    return store;
  }();
  return kStore;
}

SSL* newSsl() {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                  SSL_CTX_free);
  require(context != nullptr);
  SSL* ssl = SSL_new(context.get());
  require(ssl != nullptr);
  return ssl;
}

}  // namespace

TlsSession::TlsSession(const Endpoint& endpoint)
    : expectedName_(endpoint.certificateHost.empty() ? endpoint.host : endpoint.certificateHost),
      ssl_(newSsl(), SSL_free) {
  SSL* ssl = ssl_.get();
  BIO* bio = BIO_new(buffersMethod());
  require(bio != nullptr);
  BIO_set_data(bio, &buffers_);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl, bio, bio);
  SSL_set_connect_state(ssl);
  SSL_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  require(SSL_set_min_proto_version(ssl, TLS1_2_VERSION) == 1);
  if (endpoint.tls == Tls::Strict) {
    require(SSL_set_alpn_protos(ssl, kStrictProtocol.data(), kStrictProtocol.size()) == 0);
  } else {
    // TLS 1.3 sends handshake messages after the handshake, when TDS 7.4 no longer wraps them.
    require(SSL_set_max_proto_version(ssl, TLS1_2_VERSION) == 1);
  }
  const std::string& serverName = isIpAddress(endpoint.host) ? expectedName_ : endpoint.host;
  if (!isIpAddress(serverName)) require(SSL_set_tlsext_host_name(ssl, serverName.c_str()) == 1);
  if (endpoint.tls == Tls::Verify || endpoint.tls == Tls::Strict) {
    checkCertificate(endpoint.caFile);
  } else {
    // SQL Server 2016 signs its own certificate with SHA-1, and hangs up unless we offer that. A signature
    // proves nothing anyway while any certificate is accepted. The versions and ciphers stay as they are.
    SSL_set_security_level(ssl, 0);
  }
}

void TlsSession::checkCertificate(const std::string& caFile) {
  SSL* ssl = ssl_.get();
  X509_VERIFY_PARAM* rules = SSL_get0_param(ssl);
  if (caFile.empty()) {
    require(SSL_set1_verify_cert_store(ssl, systemTrustStore()) == 1);
  } else {
    if (SSL_CTX_load_verify_file(SSL_get_SSL_CTX(ssl), caFile.c_str()) != 1) {
      throw WireError(ErrorKind::Usage,
                      fmt::format("cannot read certificates from {}: {}; `?ca=FILE` takes a "
                                  "PEM file",
                                  caFile, takeOpenSslError()));
    }
    // Whatever the user's file holds is trusted, be it a root, an intermediate or the server's own.
    X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
  }
  X509_VERIFY_PARAM_set_hostflags(rules, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  require(!expectedName_.empty());
  require(isIpAddress(expectedName_)
              ? X509_VERIFY_PARAM_set1_ip_asc(rules, expectedName_.c_str()) == 1
              : X509_VERIFY_PARAM_set1_host(rules, expectedName_.data(), expectedName_.size()) == 1);
  SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
}

bool TlsSession::continueHandshake() {
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_.get());
  if (result != 1 && SSL_get_error(ssl_.get(), result) != SSL_ERROR_WANT_READ) failHandshake();
  return result == 1;
}

void TlsSession::failHandshake() const {
  const std::string reason = takeOpenSslError();
  const auto verdict = SSL_get_verify_result(ssl_.get());
  if (SSL_get_verify_mode(ssl_.get()) == SSL_VERIFY_NONE || verdict == X509_V_OK) {
    throw WireError(ErrorKind::Failed,
                    fmt::format("the TLS handshake failed: {}; the server must offer TLS 1.2 or later, and "
                                "TDS 8.0 if `?tls=strict` is set",
                                reason));
  }
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    throw WireError(
        ErrorKind::Failed,
        fmt::format("the server's certificate is not for the host name {}; connect by a name that "
                    "it holds, give that name as `?hostNameInCertificate=NAME`, or skip the check "
                    "with `?tls=no-verify`",
                    expectedName_));
  }
  throw WireError(ErrorKind::Failed,
                  fmt::format("the server's certificate is not trusted: {}; name its issuer with `?ca=FILE`, "
                              "or skip the check with `?tls=no-verify`",
                              X509_verify_cert_error_string(verdict)));
}

void TlsSession::encrypt(std::string_view plain) {
  size_t written = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &written) != 1) {
    throw WireError(ErrorKind::Transient, "the TLS session failed: " + takeOpenSslError());
  }
}

size_t TlsSession::decrypt(std::span<char> room) {
  ERR_clear_error();
  size_t filled = 0;
  size_t size = 0;
  while (filled < room.size()) {
    if (SSL_read_ex(ssl_.get(), room.data() + filled, room.size() - filled, &size) == 1) {
      filled += size;
      continue;
    }
    const int error = SSL_get_error(ssl_.get(), 0);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) break;
    throw WireError(ErrorKind::Transient, "the TLS session failed: " + takeOpenSslError());
  }
  return filled;
}

bool TlsSession::closedByPeer() const {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

}  // namespace waybill::tds
