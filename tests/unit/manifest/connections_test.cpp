#include "manifest/connections.h"

#include <array>
#include <random>

#include "manifest/url_template.h"
#include "support.h"

namespace waybill::manifest {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Endpoint resolve(const std::string& argument, const Variables& variables = {},
                 std::optional<Database> assumed = {}) {
  return resolveEndpoint(argument, assumed, environmentOf(variables));
}

std::string summarize(const Endpoint& endpoint) {
  constexpr std::array<const char*, 5> kTlsNames{"off", "if-required", "no-verify", "verify", "strict"};
  return endpoint.describe() + " " + endpoint.user + " " + kTlsNames.at(static_cast<size_t>(endpoint.tls));
}

TEST(Urls, ResolveWithDefaults) {
  const Variables urls{
      {"clickhouse://localhost", "clickhouse://localhost:8123 default off"},
      {"clickhouse://localhost:8443", "clickhouse://localhost:8443 default verify"},
      {"clickhouse://[::1]/?ca=a.pem", "clickhouse://[::1]:8443 default verify"},
      {"CLICKHOUSE://u:p@ch.example/db/", "clickhouse://ch.example:8443/db u verify"},
      {"clickhouse://ch.example:8123", "clickhouse://ch.example:8123 default verify"},
      {"clickhouse://ch.example?secure=False", "clickhouse://ch.example:8123 default off"},
      {"clickhouse://ch.example?tls=strict", "clickhouse://ch.example:8443 default verify"},
      {"clickhouses://127.0.0.1?tls=no-verify", "clickhouse://127.0.0.1:8443 default no-verify"},
      {"https://127.0.0.1:443?database=d", "clickhouse://127.0.0.1:443/d default verify"},
      {"http://ch.example", "clickhouse://ch.example:8123 default off"},
      {"mssql://sa@localhost", "mssql://localhost:1433 sa if-required"},
      {"mssql://sa@localhost?encrypt=true", "mssql://localhost:1433 sa verify"},
      {"mssql://sa@localhost?ca=a.pem", "mssql://localhost:1433 sa verify"},
      {"sqlserver://me@corp:p@db,1444/caf%C3%A9", "mssql://db:1444/café me@corp verify"},
      {"mssql+pyodbc://sa@db\\SQLEXPRESS/d", "mssql://db\\SQLEXPRESS/d sa verify"},
      {"mssql://sa@db%5CX:1500", "mssql://db\\X:1500 sa verify"},
      {"mssql://sa@db?instance=X&tls=off", "mssql://db\\X sa off"},
      {"mssql://sa@db?Encrypt=Strict", "mssql://db:1433 sa strict"},
      {"mssql://sa@db?encrypt=mandatory&TrustServerCertificate=yes", "mssql://db:1433 sa no-verify"},
      {"mssql://sa@db?encrypt=optional", "mssql://db:1433 sa if-required"},
      {"mssql://sa@db?encrypt=no&trust_server_certificate=yes", "mssql://db:1433 sa if-required"},
      {"mssql://sa@db?encrypt=no&trustServerCertificate=no", "mssql://db:1433 sa off"},
      {"mariadb://u@localhost/d", "mariadb://localhost:3306/d u if-required"},
      {"mysql+pymysql://u@db:3307?charset=utf8mb4", "mariadb://db:3307 u verify"},
      {"mysql://u@db?ssl-mode=DISABLED", "mariadb://db:3306 u off"},
      {"mysql://u@db?useSSL=false", "mariadb://db:3306 u off"},
      {"mysql://u@db?sslMode=REQUIRED", "mariadb://db:3306 u no-verify"},
      {"mariadb://u@db?ssl=true&ssl_verify_server_cert=false", "mariadb://db:3306 u no-verify"},
      {"mariadb://u@localhost?sslMode=verify-full", "mariadb://localhost:3306 u verify"},
      {"mariadb://u@localhost?ssl_ca=a.pem", "mariadb://localhost:3306 u verify"},
  };
  for (const auto& [url, expected] : urls) EXPECT_EQ(summarize(resolve(url)), expected) << url;
}

TEST(Urls, CarryOptions) {
  const Endpoint server = resolve(
      "mssql://db?access_token=a+b==&browser_port=14&timeout=2m&connect_timeout=3&ca=/"
      "a%20b.pem&hostNameInCertificate=x");
  EXPECT_EQ(server.accessToken.reveal(), "a+b==");
  EXPECT_EQ(server.browserPort, 14);
  EXPECT_EQ(server.timeout.count(), 120'000);
  EXPECT_EQ(server.connectTimeout.count(), 3'000);
  EXPECT_EQ(server.caFile, "/a b.pem");
  EXPECT_EQ(server.certificateHost, "x");
  EXPECT_EQ(resolve("clickhouse://ch?Setting.max_threads=2").settings, (Variables{{"max_threads", "2"}}));
}

TEST(Urls, TakeRawPasswordsThatHaveOneReading) {
  for (const std::string password :
       {"@:/?#%", "p@ss", "a:b", "a/b", "a?b", "a#b", "100%", "p@ss/word", "p@s:s/w?o#r%d", "12#4"}) {
    const Endpoint endpoint = resolve("mssql://sa:" + password + "@db/sales?tls=off");
    EXPECT_EQ(endpoint.password.reveal(), password);
    EXPECT_EQ(summarize(endpoint), "mssql://db:1433/sales sa off");
  }
  EXPECT_EQ(resolve("mssql://sa:%40%3a%2F%3F%23%25@db").password.reveal(), "@:/?#%");
}

TEST(Urls, NeverShowAnyPartOfARandomPassword) {
  const std::array<std::string, 16> pieces{"@", ":",  "/", "?",   "#",  "%",  "=",  "&",
                                           ";", "\\", ",", "%41", "77", "ZZ", "ZZ", "tls"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string password;
    for (size_t count = 1 + random() % 6; count > 0; --count) password += pieces.at(random() % pieces.size());
    const std::string url = "mssql://sa:" + password + (round % 2 == 0 ? "@db" : "@db/?tls=verify");
    const std::string refusal =
        refusalOf([&] { EXPECT_EQ(summarize(resolve(url)), "mssql://db:1433 sa verify") << url; });
    if (refusal != "(accepted)") {
      ASSERT_THAT(refusal, HasSubstr("percent-encoding")) << url;
      ASSERT_THAT(refusal, Not(HasSubstr("ZZ"))) << url;
    }
  }
}

TEST(Urls, AreRefusedWithTheCauseAndWithoutTheSecret) {
  const Variables refusals{
      {"clickhouse://u:SECRET@ch:9000", "HTTP port, usually 8123"},
      {"clickhouse://u:SECRET@ch:9440", "HTTP port, usually 8443"},
      {"mariadb://db", "needs a user"},
      {"mariadb://u:SECRET@db\\x", "named instances"},
      {"mysql://u:SECRET@db?ssl_mode=preferred", "must be disabled, required, verify_ca or verify_identity"},
      {"mysql://u:SECRET@db?ssl=false&ssl_mode=required", "ssl and ssl_mode contradict"},
      {"mysql://u:SECRET@db?charset=latin1", "must be utf8mb4"},
      {"mariadb://u:SECRET@db?encrypt=true", "for SQL Server only"},
      {"mssql://sa@db?ssl_mode=required", "for MariaDB only"},
      {"postgres://u:SECRET@db", "unknown kind of database 'postgres'"},
      {"mssql://sa:SECRET", "no valid host"},
      {"mssql://sa:SECRET@", "no valid host"},
      {"mssql://sa:SECRET@db:65536", "no valid host"},
      {"mssql://sa:SECRET@[::1", "no valid host"},
      {"mssql://sa:12/SECRET@db", "which @"},
      {"mssql://sa:a@SECRET/b@db", "which @"},
      {"mssql://db:1433?access_token=a@SECRET", "which @"},
      {"mssql://sa:SECRET%40%@db", "only partly encoded"},
      {"mssql://sa:SECRET%ff@db", "not UTF-8"},
      {"mssql://sa:SECRET%00@db", "not UTF-8"},
      {"mssql://sa@db/d#SECRET", "a # after the host"},
      {"sqlserver://db:1433;user=sa;password=a@SECRET", "connection string"},
      {"mssql://db?user=sa&password=SECRET", "user:password@"},
      {"mssql://db?access_token=a&SECRET=b", "after a secret"},
      {"mssql://db?access_token=a&SECRET", "name=value"},
      {"mssql://sa:SECRET@db?access_token=SECRET", "not both"},
      {"mssql://db", "needs a user"},
      {"mssql://sa@db?encrpyt=true", "did you mean 'encrypt'?"},
      {"mssql://sa@db?encrypt=SECRET", "option encrypt must be"},
      {"mssql://sa@db?tls=off&encrypt=true", "tls and encrypt contradict"},
      {"mssql://sa@db?encrypt=strict&trustServerCertificate=true", "contradict"},
      {"mssql://sa@db?tls=no-verify&ca=a.pem", "tls and ca contradict"},
      {"https://ch?secure=false", "https:// and secure contradict"},
      {"mssql://sa@db/a?database=b", "the database is given twice"},
      {"mssql://sa@db?timeout=1&timeout=2", "timeout is given twice"},
      {"mssql://sa@db?timeout=0", "above zero"},
      {"mssql://sa@db?secure=true", "for ClickHouse only"},
      {"clickhouse://ch\\x", "named instances"},
      {"clickhouse://ch?setting.a%20b=1", "name of a setting"},
      {"sa:SECRET@db", "must be a URL"},
      {"Server=db;Pwd=SECRET", "must be a URL"},
      {"SECRET", "must be a URL"},
  };
  for (const auto& refusal : refusals) {
    const std::string message = refusalOf([&] { resolve(refusal.first); });
    EXPECT_THAT(message, HasSubstr(refusal.second)) << refusal.first;
    EXPECT_THAT(message, Not(HasSubstr("SECRET")));
  }
}

TEST(UrlTemplates, KeepValuesLiteral) {
  const std::string odd = "a@b:1/c?d=e&f#%41${X}";
  const Environment environment =
      environmentOf({{"X", odd}, {"HOST", "[::1]:1500"}, {"URL", "mssql://sa:p%40@db"}});
  const Endpoint endpoint = resolve(expandUrl("mssql://${X}:${X}@${HOST}/${X}?ca=${X}", environment));
  for (const std::string& part :
       {endpoint.user, endpoint.password.reveal(), endpoint.database, endpoint.caFile}) {
    EXPECT_EQ(part, odd);
  }
  EXPECT_EQ(endpoint.host, "::1");
  EXPECT_EQ(endpoint.port, 1500);
  EXPECT_EQ(expandUrl("${URL}/sales", environment), "mssql://sa:p%40@db/sales");
  EXPECT_THAT(refusalOf([&] { expandUrl("mssql://${A}:${B}@db", environment); }),
              HasSubstr("variable A or B"));
  EXPECT_THAT(refusalOf([&] { expandUrl("mssql://sa:${A:-x}@db", environment); }),
              HasSubstr("without a default"));
}

TEST(ConnectionIds, ReadDponeFieldsInOrderOfPrecedence) {
  const Endpoint endpoint = resolve("my--ch",
                                    {{"DPONE_CONN_MY_CH_HOST", "ch.example"},
                                     {"MY_CH_HOST", "loses"},
                                     {"MY_CH_USER", "reader"},
                                     {"DPONE_MY_CH_USER", "loses"},
                                     {"DPONE_MY_CH_PASSWORD", " p%40 "},
                                     {"DPONE_CONN_MY_CH_SECURE", "false"},
                                     {"DPONE_CONN_MY_CH_QUERY_TIMEOUT", "0"},
                                     {"DPONE_CONN_MY_CH_SETTINGS", R"({"a": 2, "b": true, "c": "x"})"}},
                                    Database::ClickHouse);
  EXPECT_EQ(summarize(endpoint), "clickhouse://ch.example:8123 reader off");
  EXPECT_EQ(endpoint.password.reveal(), " p%40 ");
  EXPECT_EQ(endpoint.settings, (Variables{{"a", "2"}, {"b", "1"}, {"c", "x"}}));
}

TEST(ConnectionIds, NeedAKindOfDatabase) {
  Variables variables{{"DPONE_CONN_DW_HOST", "db"}, {"DPONE_CONN_DW_ACCESS_TOKEN", "token"}};
  EXPECT_THAT(refusalOf([&] { resolve("dw", variables); }), HasSubstr("_TYPE"));
  variables["DPONE_CONN_DW_TYPE"] = "mssql";
  EXPECT_EQ(resolve("dw", variables, Database::ClickHouse).accessToken.reveal(), "token");
}

TEST(ConnectionIds, ReadBothOfAirflowsForms) {
  for (const char* value :
       {"mssql://sa:p%2B+@db:1500/d?driver=ODBC+Driver+18&TrustServerCertificate=yes",
        "mssql://sa:p%2B+@db:1500/d?__extra__=%7B%22trust_server_certificate%22%3A+true%7D",
        R"({"conn_type": "mssql", "host": "db", "port": 1500, "login": "sa", "password": "p++", "schema": "d",
            "description": null, "extra": {"trust_server_certificate": true}})"}) {
    const Endpoint endpoint = resolve("dw", {{"AIRFLOW_CONN_DW", value}});
    EXPECT_EQ(summarize(endpoint), "mssql://db:1500/d sa no-verify") << value;
    EXPECT_EQ(endpoint.password.reveal(), "p++");
  }
  EXPECT_EQ(refusalOf([] {
              resolve("dw", {{"AIRFLOW_CONN_DW", R"({"password": "SECRET)"}});
            }),
            "AIRFLOW_CONN_DW: the connection is not a valid JSON object");
}

TEST(Arguments, MayNameAVariable) {
  EXPECT_EQ(resolve("DW", {{"DW", "mssql://sa@db"}}).host, "db");
  EXPECT_THAT(refusalOf([] { resolve("DW", {{"DW", "SECRET"}}); }), HasSubstr("DW must hold a URL"));
}

}  // namespace
}  // namespace waybill::manifest
