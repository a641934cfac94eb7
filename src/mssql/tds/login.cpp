#include "mssql/tds/login.h"

#include <fmt/core.h>

#include <algorithm>

#include "mssql/tds/browser.h"
#include "mssql/tds/login_request.h"
#include "mssql/tds/prelogin.h"
#include "mssql/tds/wire_error.h"

namespace waybill::tds {
namespace {

constexpr uint16_t kDefaultPort = 1433;
constexpr int kMaxRedirects = 5;

Socket connectTo(const Endpoint& endpoint, const Cancellation& cancellation) {
  const Deadline deadline(endpoint.connectTimeout, cancellation);
  const std::vector<Address> addresses = resolve(endpoint.host, deadline);
  const uint16_t port = endpoint.port || endpoint.instance.empty()
                            ? endpoint.port.value_or(kDefaultPort)
                            : askBrowser(addresses, endpoint.browserPort, endpoint.instance, deadline);
  return {connectToAny(addresses, port, deadline), std::min(endpoint.connectTimeout, endpoint.timeout),
          cancellation};
}

void refuseExposedToken(const Endpoint& endpoint) {
  if (endpoint.accessToken.empty() || endpoint.isLoopback()) return;
  throw WireError(ErrorKind::Usage, "an access token is never sent without encryption; use `?tls=verify`");
}

/// A server that dislikes our offer hangs up without a reason.
void startTls(Channel& channel, const Endpoint& endpoint) {
  try {
    channel.startTls(endpoint);
  } catch (const WireError& error) {
    if (error.kind() != ErrorKind::Transient) throw;
    if (endpoint.tls == Tls::Strict)
      throw error.withAdvice(
          "`?tls=strict` needs SQL Server 2022 or Azure SQL, and others take `?tls=verify`");
    if (endpoint.tls != Tls::Verify) throw;
    throw error.withAdvice(
        "if its certificate is signed with SHA-1, as SQL Server 2016's own is, replace that or use "
        "`?tls=no-verify`");
  }
}

std::string_view exchangePrelogin(Channel& channel, const Endpoint& endpoint) {
  try {
    channel.send(PacketType::Prelogin, {preloginRequest(endpoint)});
    MessageReader& answer = channel.nextMessage();
    if (answer.await(kLoginPacketSize)) throw WireError::malformed("the first answer is too long");
    return answer.take(answer.available().size());
  } catch (const WireError& error) {
    if (error.kind() != ErrorKind::Transient) {
      throw WireError(error.kind(),
                      fmt::format("this is not a SQL Server ({}); check the host and port", error.what()));
    }
    throw error.withAdvice(
        endpoint.tls == Tls::Strict
            ? "check that this is a SQL Server's port"
            : "check that this is a SQL Server's port, and whether it needs `?tls=strict`");
  }
}

/// Leaves the channel encrypted as the login will be.
Agreement negotiate(Channel& channel, const Endpoint& endpoint) {
  if (endpoint.tls == Tls::Strict) startTls(channel, endpoint);
  Agreement agreement = readPreloginAnswer(exchangePrelogin(channel, endpoint), endpoint.tls);
  if (agreement.encryption == Encryption::None) {
    refuseExposedToken(endpoint);
  } else if (endpoint.tls != Tls::Strict) {
    startTls(channel, endpoint);
  }
  return agreement;
}

Reply logInAt(const Endpoint& endpoint, const Cancellation& cancellation, Session& session) {
  if (endpoint.tls == Tls::Off) refuseExposedToken(endpoint);
  session.channel = std::make_unique<Channel>(connectTo(endpoint, cancellation));
  Channel& channel = *session.channel;
  const Agreement agreement = negotiate(channel, endpoint);
  channel.send(PacketType::Login, {loginRequest(endpoint, agreement)});
  if (agreement.encryption == Encryption::LoginOnly) channel.stopTls();

  session.state.server = {.encrypted = agreement.encryption == Encryption::Everything,
                          .strict = endpoint.tls == Tls::Strict,
                          .packetSize = kLoginPacketSize};
  Reply reply = readReply(channel.nextMessage(), session.state, {});
  if (reply.errors.empty() && !reply.loginAccepted && !reply.redirect) {
    throw WireError::malformed("the login was neither accepted nor refused");
  }
  channel.socket().setTimeout(endpoint.timeout);
  return reply;
}

Endpoint redirected(Endpoint endpoint, const Redirect& redirect) {
  const size_t backslash = redirect.server.find('\\');
  endpoint.host = redirect.server.substr(0, backslash);
  endpoint.instance = backslash == std::string::npos ? "" : redirect.server.substr(backslash + 1);
  endpoint.port = redirect.port;
  endpoint.certificateHost.clear();
  return endpoint;
}

}  // namespace

Session logIn(const Endpoint& endpoint, const Cancellation& cancellation) {
  Endpoint target = endpoint;
  std::string name = endpoint.describe();
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    Session session;
    Reply reply;
    try {
      reply = logInAt(target, cancellation, session);
    } catch (const WireError& error) {
      throw Error(error.kind(), fmt::format("{}: {}", name, error.what()));
    }
    if (!reply.errors.empty()) throw reply.errors.toError(name + " refused the login");
    if (!reply.redirect) return session;
    target = redirected(target, *reply.redirect);
    name = fmt::format("{} (redirected to {})", endpoint.describe(), target.describe());
  }
  throw Error(ErrorKind::Failed, fmt::format("{}: the login was redirected more than {} times; check the "
                                             "server's routing",
                                             endpoint.describe(), kMaxRedirects));
}

}  // namespace waybill::tds
