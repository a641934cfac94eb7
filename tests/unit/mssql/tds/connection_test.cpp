#include "mssql/tds/connection.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <openssl/ssl.h>

#include <atomic>
#include <latch>

#include "mssql/tds/address.h"
#include "mssql/tds/server_error.h"
#include "scripted_server.h"
#include "wire.h"

namespace waybill::tds {
namespace {

using namespace std::chrono_literals;
using namespace wire;
using testing::HasSubstr;
using testing::Not;

const Cancellation kNever;

/// Expects an Error of `kind` that says `words` and holds no secret.
void expectError(ErrorKind kind, const std::string& words, const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "no error that says " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), HasSubstr(words));
    EXPECT_THAT(error.what(), Not(HasSubstr("hunter2")));
  }
}

void expectRefusal(const Endpoint& endpoint, ErrorKind kind, const std::string& words) {
  expectError(kind, words, [&] {
    try {
      const Connection connection(endpoint, kNever);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(endpoint.describe()));
      throw;
    }
  });
}

void greet(Peer& peer, std::string_view packetSize = "4096") {
  peer.prelogin(Offer::NotSupported);
  peer.acceptLogin(packetSize);
}

/// Logs the client in if it accepts the certificate.
ScriptedServer::Script greetWithTls(const Certificate& certificate) {
  return [&certificate](Peer& peer) {
    peer.prelogin(Offer::On);
    if (peer.startTls(certificate)) peer.acceptLogin();
  };
}

void answer(Peer& peer, std::string_view tokens) {
  EXPECT_NE(peer.read().type, 0);
  peer.reply(tokens);
}

/// The text of LOGIN7 whose offset and length stand at `position`.
std::string loginField(const std::string& login, size_t position) {
  return login.substr(numberAt(login, position, 2), numberAt(login, position + 2, 2) * 2);
}

std::string loginFeatures(const std::string& login) {
  return login.substr(numberAt(login, numberAt(login, 56, 2), 4));
}

std::string preloginOption(const Message& prelogin, uint8_t option) {
  const std::string& bytes = prelogin.payload;
  for (size_t at = 0; numberAt(bytes, at, 1) != 0xFF; at += 5) {
    if (numberAt(bytes, at, 1) == option) return bytes.substr(bigAt(bytes, at + 1), bigAt(bytes, at + 3));
  }
  return {};
}

std::string headers(uint64_t transaction) {
  return hex("16000000 12000000 0200") + little(transaction, 8) + hex("01000000");
}

TEST(Login, SendsTheCredentialsAndLearnsAboutTheServer) {
  const ScriptedServer server([](Peer& peer) {
    EXPECT_EQ(preloginOption(peer.prelogin(Offer::NotSupported), 1), hex("02"));
    const std::string login = peer.acceptLogin("8000");
    EXPECT_EQ(numberAt(login, 0, 4), login.size());
    EXPECT_EQ(numberAt(login, 4, 4), 0x74000004U);
    EXPECT_EQ(numberAt(login, 8, 4), 32767U);
    EXPECT_EQ(loginField(login, 40), wide("loader"));
    EXPECT_EQ(loginField(login, 44), hex("23A5 F2A5 43A5 E2A5 F3A5 82A5 86A5"));
    EXPECT_EQ(loginField(login, 68), wide("sales"));
    EXPECT_EQ(loginFeatures(login), hex("0A 00000000 FF"));
  });
  const Connection connection(server.endpoint(), kNever);
  const ServerInfo& info = connection.server();
  EXPECT_EQ(info.version, "16.0.4135");
  EXPECT_EQ(info.database, "sales");
  EXPECT_EQ(info.collation, (Collation{0x09, 0x04, 0xD0, 0x00, 0x34}));
  EXPECT_EQ(info.packetSize, 8000U);
  EXPECT_TRUE(info.utf8);
  EXPECT_FALSE(info.encrypted);
}

TEST(Login, IsFinalUnlessTheNumberIsTransient) {
  for (const auto& refusal :
       {std::pair(18456, ErrorKind::Failed), std::pair(40020, ErrorKind::Transient),
        std::pair(40166, ErrorKind::Transient), std::pair(40613, ErrorKind::Transient)}) {
    const ScriptedServer server([&](Peer& peer) {
      peer.prelogin(Offer::NotSupported);
      answer(peer, error(refusal.first, 14, "Not now.") + done(2));
    });
    expectRefusal(server.endpoint(), refusal.second, "refused the login: Not now.");
  }
}

TEST(Login, NeedsAnAcknowledgement) {
  const ScriptedServer server([](Peer& peer) {
    peer.prelogin(Offer::NotSupported);
    answer(peer, done());
  });
  expectRefusal(server.endpoint(), ErrorKind::Failed, "neither accepted nor refused");
}

TEST(Login, RefusesAnOverlongPassword) {
  const ScriptedServer server([](Peer& peer) { peer.prelogin(Offer::NotSupported); });
  Endpoint endpoint = server.endpoint();
  endpoint.password = Secret("hunter2" + std::string(128, 'x'));
  expectRefusal(endpoint, ErrorKind::Usage, "password is longer");
}

TEST(Login, RecognisesAnotherKindOfServer) {
  const ScriptedServer server([](Peer& peer) {
    peer.read();
    peer.write("HTTP/1.1 400 Bad Request\r\n\r\n");
  });
  expectRefusal(server.endpoint(), ErrorKind::Failed, "this is not a SQL Server");
}

TEST(Login, AClosedPortOrASilentServerIsTransient) {
  const BoundSocket closed(SOCK_STREAM);
  const ScriptedServer silent([](Peer& peer) {
    while (peer.read().type != 0) {
    }
  });
  Endpoint endpoint = silent.endpoint();
  endpoint.timeout = 50ms;
  expectRefusal(endpoint, ErrorKind::Transient, "sent nothing for 0.05 s");
  endpoint.port = closed.port;
  expectRefusal(endpoint, ErrorKind::Transient, "cannot connect");
}

TEST(Login, TriesEveryAddress) {
  const BoundSocket listener(SOCK_STREAM);
  ASSERT_EQ(listen(listener.socket.get(), 1), 0);
  const Deadline deadline(60s, kNever);
  const std::vector<Address> addresses{resolve("127.0.0.2", deadline).at(0),
                                       resolve("127.0.0.1", deadline).at(0)};
  EXPECT_TRUE(connectToAny(addresses, listener.port, deadline).valid());
}

TEST(Login, AsksTheBrowserForANamedInstance) {
  const ScriptedServer server([](Peer& peer) { greet(peer); });
  const BoundSocket browser(SOCK_DGRAM);
  Endpoint endpoint = server.endpoint();
  endpoint.port.reset();
  endpoint.instance = "EXPRESS";
  endpoint.browserPort = browser.port;
  {
    const std::jthread responder([&] {
      std::string request(100, '\0');
      sockaddr_in client{};
      socklen_t size = sizeof client;
      auto* from = reinterpret_cast<sockaddr*>(&client);
      request.resize(recvfrom(browser.socket.get(), request.data(), request.size(), 0, from, &size));
      EXPECT_EQ(request, hex("04") + "EXPRESS" + '\0');
      const std::string found =
          hex("05") + counted("InstanceName;EXPRESS;tcp;" + std::to_string(server.port()) + ";;", 2);
      sendto(browser.socket.get(), found.data(), found.size(), 0, from, size);
    });
    EXPECT_TRUE(Connection(endpoint, kNever).isOpen());
  }
  endpoint.connectTimeout = 50ms;
  expectRefusal(endpoint, ErrorKind::Transient, "SQL Server Browser");
}

TEST(Tls, AMismatchOfDemandsIsRefusedBeforeTheLogin) {
  const std::vector<std::tuple<Tls, Offer, const char*>> cases{
      {Tls::Off, Offer::Required, "requires encryption"},
      {Tls::Off, Offer::On, "requires encryption"},
      {Tls::NoVerify, Offer::NotSupported, "`?tls=off`"},
      {Tls::Verify, Offer::NotSupported, "`?tls=off`"},
      {Tls::Verify, Offer::LoginOnly, "offers no encryption"}};
  for (const auto& [tls, offer, words] : cases) {
    const ScriptedServer server([offer = offer](Peer& peer) {
      peer.prelogin(offer);
      EXPECT_EQ(peer.read().type, 0);
    });
    expectRefusal(server.endpoint(tls), ErrorKind::Failed, words);
  }
}

TEST(Tls, IfRequiredEncryptsAsLittleAsTheServerAllows) {
  const Certificate certificate("DNS:other.test");
  for (const Offer offer : {Offer::NotSupported, Offer::LoginOnly, Offer::Required}) {
    const ScriptedServer server([&](Peer& peer) {
      EXPECT_EQ(preloginOption(peer.prelogin(offer), 1), hex("00"));
      ASSERT_TRUE(offer == Offer::NotSupported || peer.startTls(certificate));
      EXPECT_EQ(numberAt(peer.read().payload, 8, 4), offer == Offer::Required ? 16383U : 32767U);
      if (offer == Offer::LoginOnly) peer.stopTls();
      peer.reply(loginAccepted());
      answer(peer, done(0x10, 7));
    });
    Connection connection(server.endpoint(Tls::IfRequired), kNever);
    EXPECT_EQ(connection.server().encrypted, offer == Offer::Required);
    EXPECT_EQ(connection.execute("x").rowCount, 7U);
  }
}

TEST(Tls, VerifyChecksTheIssuer) {
  const Certificate certificate("IP:127.0.0.1");
  const Certificate stranger("IP:127.0.0.1");
  const ScriptedServer server(greetWithTls(certificate));
  Endpoint endpoint = server.endpoint(Tls::Verify);
  expectRefusal(endpoint, ErrorKind::Failed, "`?ca=FILE`");
  endpoint.caFile = stranger.file();
  expectRefusal(endpoint, ErrorKind::Failed, "not trusted");
  endpoint.caFile += ".missing";
  expectRefusal(endpoint, ErrorKind::Usage, "cannot read certificates");
  endpoint.caFile = certificate.file();
  EXPECT_TRUE(Connection(endpoint, kNever).server().encrypted);
  EXPECT_TRUE(Connection(server.endpoint(Tls::NoVerify), kNever).server().encrypted);
}

TEST(Tls, VerifyRefusesSha1AndSaysSo) {
  const Certificate certificate("IP:127.0.0.1");
  SSL_CTX_set_security_level(certificate.context(), 0);
  ASSERT_EQ(SSL_CTX_set1_sigalgs_list(certificate.context(), "ECDSA+SHA1"), 1);
  const ScriptedServer server(greetWithTls(certificate));
  Endpoint endpoint = server.endpoint(Tls::Verify);
  endpoint.caFile = certificate.file();
  expectRefusal(endpoint, ErrorKind::Transient, "signed with SHA-1");
}

TEST(Tls, NoVerifyStillRefusesOldVersionsAndCiphersThatHideNothing) {
  const Certificate old("IP:127.0.0.1");
  const Certificate plain("IP:127.0.0.1");
  for (const Certificate* certificate : {&old, &plain}) SSL_CTX_set_security_level(certificate->context(), 0);
  ASSERT_EQ(SSL_CTX_set_min_proto_version(old.context(), TLS1_VERSION), 1);
  ASSERT_EQ(SSL_CTX_set_max_proto_version(old.context(), TLS1_1_VERSION), 1);
  ASSERT_EQ(SSL_CTX_set_cipher_list(plain.context(), "eNULL:aNULL"), 1);
  const ScriptedServer oldServer(greetWithTls(old));
  expectRefusal(oldServer.endpoint(Tls::NoVerify), ErrorKind::Failed, "TLS 1.2 or later");
  const ScriptedServer plainServer(greetWithTls(plain));
  expectRefusal(plainServer.endpoint(Tls::NoVerify), ErrorKind::Transient, "closed the connection");
}

TEST(Tls, VerifyChecksTheName) {
  const Certificate certificate("DNS:db.test");
  const ScriptedServer server(greetWithTls(certificate));
  Endpoint endpoint = server.endpoint(Tls::Verify);
  endpoint.caFile = certificate.file();
  expectRefusal(endpoint, ErrorKind::Failed, "not for the host name 127.0.0.1");
  endpoint.host = "localhost";
  expectRefusal(endpoint, ErrorKind::Failed, "not for the host name localhost");
  endpoint.certificateHost = "db.test";
  EXPECT_TRUE(Connection(endpoint, kNever).server().encrypted);
}

TEST(Tls, StrictComesFirstAndNamesItsProtocol) {
  const Certificate certificate("DNS:localhost");
  const ScriptedServer server([&](Peer& peer) {
    if (!peer.startTls(certificate, false)) return;
    const uint8_t* protocol = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(peer.ssl(), &protocol, &size);
    EXPECT_EQ(std::string(protocol, protocol + size), "tds/8.0");
    EXPECT_STREQ(SSL_get_servername(peer.ssl(), TLSEXT_NAMETYPE_host_name), "localhost");
    EXPECT_EQ(SSL_version(peer.ssl()), TLS1_3_VERSION);
    greet(peer);
    answer(peer, done(0x10, 1));
  });
  Endpoint endpoint = server.endpoint(Tls::Strict);
  endpoint.host = "localhost";
  expectRefusal(endpoint, ErrorKind::Failed, "not trusted");
  endpoint.caFile = certificate.file();
  Connection connection(endpoint, kNever);
  EXPECT_TRUE(connection.server().strict);
  EXPECT_EQ(connection.execute("x").rowCount, 1U);
}

TEST(Tls, StrictRefusesAServerThatAnswersInPlain) {
  const ScriptedServer server([](Peer& peer) {
    peer.reply(done(2));
    peer.read();
  });
  expectRefusal(server.endpoint(Tls::Strict), ErrorKind::Failed, "TLS handshake failed");
}

TEST(Token, ReplacesUserAndPassword) {
  const Certificate certificate("DNS:db.test");
  const std::string token(3000, 't');
  const std::string nonce = pattern(32);
  const ScriptedServer server([&](Peer& peer) {
    EXPECT_EQ(preloginOption(peer.prelogin(Offer::On, nonce), 6), hex("01"));
    ASSERT_TRUE(peer.startTls(certificate));
    EXPECT_EQ(SSL_version(peer.ssl()), TLS1_2_VERSION);
    const std::string login = peer.acceptLogin();
    EXPECT_EQ(loginField(login, 40) + loginField(login, 44), "");
    EXPECT_EQ(loginFeatures(login),
              hex("02") + counted(hex("03") + counted(wide(token), 4) + nonce, 4) + hex("0A 00000000 FF"));
  });
  Endpoint endpoint = server.endpoint(Tls::NoVerify);
  endpoint.accessToken = Secret(token);
  EXPECT_TRUE(Connection(endpoint, kNever).isOpen());
}

TEST(Token, IsNotSentInPlainOffLoopback) {
  const ScriptedServer server([](Peer& peer) {
    peer.prelogin(Offer::NotSupported);
    EXPECT_EQ(peer.read().type, 0);
  });
  for (const Tls tls : {Tls::Off, Tls::IfRequired}) {
    Endpoint endpoint = server.endpoint(tls);
    // A short form of 127.0.0.1, which reaches the server without counting as loopback.
    endpoint.host = "127.1";
    ASSERT_FALSE(endpoint.isLoopback());
    endpoint.accessToken = Secret("hunter2");
    expectRefusal(endpoint, ErrorKind::Usage, "never sent without encryption");
  }
}

TEST(Redirect, KeepsTlsAndChecksTheNewHost) {
  const Certificate certificate("DNS:localhost,DNS:gateway.test");
  const ScriptedServer worker(greetWithTls(certificate));
  std::atomic<const char*> destination = "localhost\\node";
  const ScriptedServer gateway([&](Peer& peer) {
    peer.prelogin(Offer::On);
    ASSERT_TRUE(peer.startTls(certificate));
    answer(peer, redirect(destination.load(), worker.port()));
  });
  Endpoint endpoint = gateway.endpoint(Tls::Verify);
  endpoint.caFile = certificate.file();
  endpoint.certificateHost = "gateway.test";
  EXPECT_EQ(Connection(endpoint, kNever).server().database, "sales");
  destination = "127.0.0.1";
  expectRefusal(endpoint, ErrorKind::Failed, "not for the host name 127.0.0.1");
}

TEST(Redirect, DoesNotGoRoundForever) {
  std::atomic<uint16_t> port = 0;
  const ScriptedServer server([&](Peer& peer) {
    peer.prelogin(Offer::NotSupported);
    answer(peer, redirect("127.0.0.1", port));
  });
  port = server.port();
  expectRefusal(server.endpoint(), ErrorKind::Failed, "redirected more than");
}

TEST(Request, EchoesTheOpenTransaction) {
  const ScriptedServer server([](Peer& peer) {
    greet(peer);
    EXPECT_EQ(peer.read().payload, headers(0) + wide("begin"));
    peer.reply(change(8, counted(little(77, 8), 1) + hex("00")) + done());
    EXPECT_EQ(peer.read().payload, headers(77) + wide("fail"));
    peer.reply(error(1205, 13, "Deadlock.") + change(10, hex("00") + counted(little(77, 8), 1)) + done(2));
    EXPECT_EQ(peer.read().payload, headers(0) + wide("select"));
    peer.reply(metadata(hex("2604")) + done());
  });
  Connection connection(server.endpoint(), kNever);
  connection.execute("begin");
  EXPECT_EQ(connection.transaction(), 77U);
  EXPECT_THROW(connection.execute("fail"), ServerError);
  EXPECT_EQ(connection.transaction(), 0U);
  EXPECT_EQ(connection.describe("select").at(0).name, "c");
}

TEST(Request, BindsParameters) {
  const std::string longText(4001, 'a');
  const ScriptedServer server([&](Peer& peer) {
    greet(peer);
    const std::string bounded = hex("00 E7 401F 0904D00034");
    const Message call = peer.read();
    EXPECT_EQ(call.type, 3);
    EXPECT_EQ(
        call.payload,
        headers(0) + hex("FFFF 0A00 0000") + text("") + bounded + counted(wide("q"), 2) + text("") + bounded +
            counted(wide("@p1 bigint,@p2 bigint,@p3 nvarchar(4000),@p4 nvarchar(4000),@p5 nvarchar(max)"),
                    2) +
            text("@p1") + hex("00 2608 08 FEFFFFFFFFFFFFFF") + text("@p2") + hex("00 2608 00") + text("@p3") +
            bounded + hex("0000") + text("@p4") + bounded + hex("FFFF") + text("@p5") +
            hex("00 E7 FFFF 0904D00034") + chunked(wide(longText), 9000));
    peer.reply(hex("79 05000000") + done(0, 0, "FE"));
  });
  Connection connection(server.endpoint(), kNever);
  std::vector parameters{Parameter::bigint(-2), Parameter::bigint({}), Parameter::text(""),
                         Parameter::text({}), Parameter::text(longText)};
  EXPECT_EQ(connection.execute("q", parameters).returnStatus, 5);
  parameters[0].value = pattern(9);
  expectError(ErrorKind::Usage, "@p1 does not fit", [&] { connection.execute("q", parameters); });
}

TEST(Request, ASevereErrorOrABrokenReplyClosesTheConnection) {
  const std::vector<std::tuple<std::string, ErrorKind, const char*>> cases{
      {packets(error(824, 24, "Damaged.") + done(2)), ErrorKind::Failed, "Damaged. (error 824)"},
      {packets(hex("42")), ErrorKind::Failed, "malformed"},
      {packet(done(1), false), ErrorKind::Transient, "closed the connection"}};
  for (const auto& [bytes, kind, words] : cases) {
    const ScriptedServer server([&bytes = bytes](Peer& peer) {
      greet(peer);
      peer.read();
      peer.write(bytes);
    });
    Connection connection(server.endpoint(), kNever);
    expectError(kind, words, [&] { connection.execute("x"); });
    EXPECT_FALSE(connection.isOpen());
    expectError(ErrorKind::Transient, "is closed", [&] { connection.execute("x"); });
  }
}

TEST(Request, RefusedRowsCloseTheConnectionButARefusedStatementDoesNot) {
  const ScriptedServer server([](Peer& peer) {
    greet(peer);
    answer(peer, error(208, 16, "No such table.") + done(2));
    answer(peer, done());
    answer(peer, error(2627, 14, "Duplicate key.") + done(2));
  });
  Connection connection(server.endpoint(), kNever);
  expectError(ErrorKind::Failed, "error 208", [&] { connection.bulkLoad("insert bulk", {}, ""); });
  EXPECT_TRUE(connection.isOpen());
  expectError(ErrorKind::Failed, "error 2627", [&] { connection.bulkLoad("insert bulk", {}, ""); });
  EXPECT_FALSE(connection.isOpen());
}

TEST(Request, AnExtraReplyIsNotTakenForTheNext) {
  const ScriptedServer server([](Peer& peer) {
    greet(peer);
    peer.read();
    peer.write(packets(done()) + packets(done()));
    peer.read();
  });
  Connection connection(server.endpoint(), kNever);
  connection.execute("x");
  expectError(ErrorKind::Failed, "more than was asked for", [&] { connection.execute("y"); });
}

/// Each test runs on a plain and on an encrypted connection.
class Traffic : public testing::TestWithParam<Tls> {
 protected:
  /// Connects to a server that runs `script` after the login.
  Connection& connect(const ScriptedServer::Script& script, const char* packetSize = "8192") {
    const bool encrypted = GetParam() != Tls::Off;
    server_ = std::make_unique<ScriptedServer>([=, this](Peer& peer) {
      peer.prelogin(encrypted ? Offer::On : Offer::NotSupported);
      ASSERT_TRUE(!encrypted || peer.startTls(certificate_));
      peer.acceptLogin(packetSize);
      script(peer);
    });
    connection_ = std::make_unique<Connection>(server_->endpoint(GetParam()), cancellation());
    return *connection_;
  }

  void TearDown() override {
    connection_.reset();
    testOver_.count_down();
    server_.reset();
  }

  Cancellation& cancellation() { return cancellation_; }
  /// Makes a script keep its connection open without reading.
  void stall() { testOver_.wait(); }

  /// Sends more than the sockets' buffers hold.
  void loadMuch() { connection_->bulkLoad("insert bulk", {}, std::string(32 << 20, 'r')); }

 private:
  Certificate certificate_{"DNS:db.test"};
  Cancellation cancellation_;
  std::latch testOver_{1};
  std::unique_ptr<ScriptedServer> server_;
  std::unique_ptr<Connection> connection_;
};

INSTANTIATE_TEST_SUITE_P(, Traffic, testing::Values(Tls::Off, Tls::NoVerify),
                         [](const auto& test) { return test.param == Tls::Off ? "Plain" : "Encrypted"; });

TEST_P(Traffic, BulkLoadSendsMetadataRowsAndDoneInFullPackets) {
  const std::string start = hex("81 0100 00000000 0900 6A 11 09 02") + text("price");
  // Empty, ending exactly with a packet, with DONE across two packets, and many batches.
  const size_t fillsPacket = 8192 - 8 - start.size() - 13;
  const std::vector<size_t> sizes{0, fillsPacket, fillsPacket + 5, 9 << 20};
  Connection& connection = connect([=](Peer& peer) {
    for (const size_t size : sizes) {
      answer(peer, done());
      Message bulk = peer.read();
      EXPECT_EQ(bulk.type, 7);
      EXPECT_TRUE(bulk.payload == start + pattern(size) + done()) << size;
      EXPECT_GT(bulk.packetSizes.back(), 8U);
      bulk.packetSizes.pop_back();
      EXPECT_THAT(bulk.packetSizes, testing::Each(8192U));
      peer.reply(done(0x10, size));
    }
  });
  const ColumnInfo price{"price", {.id = TypeId::DecimalN, .maxLength = 17, .precision = 9, .scale = 2}, 9};
  for (const size_t size : sizes)
    EXPECT_EQ(connection.bulkLoad("insert bulk", {&price, 1}, pattern(size)), size);
}

TEST_P(Traffic, TheEndOfBulkRowsCanBeKeptWithinItsPacket) {
  constexpr size_t kPayload = 8192 - 8;
  constexpr size_t kNoColumns = 3;
  const std::vector<size_t> rooms{1, 12, 13, kPayload};
  Connection& connection = connect([=](Peer& peer) {
    for (const size_t room : rooms) {
      answer(peer, done());
      EXPECT_EQ(peer.read().payload.substr(2 * kPayload - room), done().substr(0, room));
      peer.reply(done());
    }
  });
  for (const size_t room : rooms)
    connection.bulkLoad("insert bulk", {}, pattern(2 * kPayload - kNoColumns - room),
                        BulkEnd::WithinItsPacket);
}

TEST_P(Traffic, ALongReplyArrivesWhole) {
  const std::string value = pattern(3 << 20);
  Connection& connection = connect([=](Peer& peer) {
    answer(peer, metadata(hex("A5FFFF")) + hex("D1") + chunked(value, 8000) + done());
    answer(peer, done(0x10, 1));
  });
  std::string received;
  connection.execute("x", {}, [&](const RowBlock& block) { received += block.column(0)[0].bytes(); });
  EXPECT_TRUE(received == value);
  EXPECT_EQ(connection.execute("y").rowCount, 1U);
}

TEST_P(Traffic, AnErrorFromAServerThatStopsReadingIsReported) {
  Connection& connection = connect([this](Peer& peer) {
    answer(peer, done());
    peer.readPacket();
    peer.reply(error(4815, 17, "Invalid column length.") + done(2));
    stall();
  });
  expectError(ErrorKind::Failed, "error 4815", [&] { loadMuch(); });
  EXPECT_FALSE(connection.isOpen());
}

TEST_P(Traffic, AnErrorFromAServerThatHangsUpIsReported) {
  Connection& connection = connect([](Peer& peer) {
    answer(peer, done());
    peer.readPacket();
    peer.reply(error(4815, 17, "Invalid column length.") + done(2));
  });
  expectError(ErrorKind::Failed, "error 4815", [&] { loadMuch(); });
  EXPECT_FALSE(connection.isOpen());
}

TEST_P(Traffic, SuccessBeforeTheLastRowIsNotBelieved) {
  connect([this](Peer& peer) {
    answer(peer, done());
    peer.readPacket();
    peer.reply(done(0x10, 1));
    stall();
  });
  expectError(ErrorKind::Failed, "before the request's end", [&] { loadMuch(); });
}

TEST_P(Traffic, SilenceWhileReceivingTimesOutWithAnAttention) {
  Connection& connection = connect([](Peer& peer) {
    peer.read();
    EXPECT_EQ(peer.read().type, 6);
  });
  connection.setTimeout(50ms);
  expectError(ErrorKind::Transient, "sent nothing", [&] { connection.execute("x"); });
  EXPECT_FALSE(connection.isOpen());
}

TEST_P(Traffic, SilenceWhileSendingTimesOut) {
  Connection& connection = connect([this](Peer&) { stall(); });
  connection.setTimeout(50ms);
  expectError(ErrorKind::Transient, "took no data", [&] { connection.execute(std::string(16 << 20, 'x')); });
  EXPECT_FALSE(connection.isOpen());
}

TEST_P(Traffic, CancellationEndsAWaitWithAnAttention) {
  Connection& connection = connect([this](Peer& peer) {
    peer.read();
    cancellation().request();
    EXPECT_EQ(peer.read().type, 6);
  });
  expectError(ErrorKind::Interrupted, "interrupted", [&] { connection.execute("x"); });
  EXPECT_FALSE(connection.isOpen());
}

TEST_P(Traffic, CancellationEndsAnEndlessReply) {
  Connection& connection = connect([](Peer& peer) {
    peer.read();
    peer.write(packet(metadata(hex("30")), false));
    const std::string rows = packet(std::string(8000, '\xD1'), false);
    while (peer.write(rows)) {
    }
  });
  expectError(ErrorKind::Interrupted, "interrupted",
              [&] { connection.execute("x", {}, [&](const RowBlock&) { cancellation().request(); }); });
}

TEST_P(Traffic, ACancelledBulkLoadIsNeverCompleted) {
  connect([this](Peer& peer) {
    answer(peer, done());
    peer.readPacket();
    cancellation().request();
    const Message rest = peer.read();
    EXPECT_TRUE(rest.type == 0 || rest.status == 3) << "neither cut off nor ended with IGNORE";
  });
  expectError(ErrorKind::Interrupted, "interrupted", [&] { loadMuch(); });
}

TEST_P(Traffic, AnExceptionFromTheHandlerPassesUnchanged) {
  Connection& connection = connect([](Peer& peer) {
    peer.read();
    peer.write(packet(metadata(hex("30")) + hex("D1 01"), false));
    EXPECT_EQ(peer.read().type, 6);
  });
  const auto reject = [](const RowBlock&) { throw ServerError(7, "mine"); };
  EXPECT_THAT([&] { connection.execute("x", {}, reject); },
              testing::ThrowsMessage<ServerError>(testing::StrEq("mine")));
  EXPECT_FALSE(connection.isOpen());
}

}  // namespace
}  // namespace waybill::tds
