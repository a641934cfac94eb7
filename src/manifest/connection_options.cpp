#include "manifest/connection_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "manifest/address.h"
#include "manifest/choices.h"
#include "manifest/json_object.h"
#include "manifest/text.h"
#include "manifest/tls_choice.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

constexpr std::string_view kSettingPrefix = "setting.";
constexpr std::chrono::milliseconds kMaxTimeout = std::chrono::days(24);

/// Has one method for each option. Each returns whether the value is of the right form.
class OptionReader {
 public:
  using Value = const std::string&;

  OptionReader(Endpoint& endpoint, Problems& problems)
      : endpoint_(endpoint), problems_(problems), tls_(problems) {}

  void readScheme(std::string_view scheme);
  void read(const Option& option);
  std::optional<Tls> chosenTls() const { return tls_.result(endpoint_.kind); }

  bool tls(Value value) {
    const std::map<std::string, Tls> modes{
        {"verify", Tls::Verify}, {"noverify", Tls::NoVerify}, {"off", Tls::Off}, {"strict", Tls::Strict}};
    return requireOneOf(modes, value, "tls");
  }

  bool encrypt(Value value) {
    const std::string word = toLower(value);
    const bool known = word == "strict" || word == "mandatory" || word == "optional" || parseFlag(word);
    if (word == "strict") {
      tls_.require(Tls::Strict, "encrypt");
    } else if (known) {
      tls_.encrypt(parseFlag(word).value_or(word == "mandatory"), "encrypt");
    }
    return known;
  }

  bool secure(Value value) { return encryptIf(value, "secure"); }
  bool ssl(Value value) { return encryptIf(value, "ssl"); }

  /// MySQL's words and those of MariaDB's drivers. The host name is checked whenever the chain is.
  bool sslMode(Value value) {
    const std::map<std::string, Tls> modes{{"disabled", Tls::Off},      {"disable", Tls::Off},
                                           {"required", Tls::NoVerify}, {"trust", Tls::NoVerify},
                                           {"verifyca", Tls::Verify},   {"verifyidentity", Tls::Verify},
                                           {"verifyfull", Tls::Verify}};
    return requireOneOf(modes, value, "ssl_mode");
  }

  bool sslVerifyServerCert(Value value) {
    const std::optional<bool> flag = parseFlag(value);
    if (flag) tls_.checkCertificate(*flag, "ssl_verify_server_cert");
    return flag.has_value();
  }

  bool charset(Value value) { return contains({"utf8mb4", "utf8", "utf8mb3"}, squash(value)); }

  bool trustServerCertificate(Value value) {
    const std::optional<bool> flag = parseFlag(value);
    if (flag) tls_.checkCertificate(!*flag, "trustServerCertificate");
    return flag.has_value();
  }

  bool ca(Value value) {
    tls_.require(Tls::Verify, "ca");
    return setOnce(endpoint_.caFile, value, "ca");
  }

  bool hostNameInCertificate(Value value) {
    tls_.require(Tls::Verify, "hostNameInCertificate");
    return setOnce(endpoint_.certificateHost, value, "hostNameInCertificate");
  }

  bool database(Value value) { return setOnce(endpoint_.database, value, "the database"); }
  bool instance(Value value) {
    return isWord(value, "_$-") && setOnce(endpoint_.instance, value, "the instance");
  }
  bool timeout(Value value) { return setTimeout(endpoint_.timeout, value); }
  bool connectTimeout(Value value) { return setTimeout(endpoint_.connectTimeout, value); }

  bool browserPort(Value value) {
    endpoint_.browserPort = parsePort(value).value_or(0);
    return endpoint_.browserPort != 0;
  }

  bool accessToken(Value value) {
    endpoint_.accessToken = Secret(value);
    return !value.empty();
  }

  bool settings(Value value) {
    const std::optional<std::vector<Option>> members = parseJsonObject(value);
    if (!members) return false;
    for (const Option& member : *members) addSetting(member.name, member.value);
    return true;
  }

 private:
  bool encryptIf(Value value, std::string_view option) {
    const std::optional<bool> flag = parseFlag(value);
    if (flag) tls_.encrypt(*flag, option);
    return flag.has_value();
  }

  bool requireOneOf(const std::map<std::string, Tls>& modes, Value value, std::string_view option) {
    const auto mode = modes.find(squash(value));
    if (mode != modes.end()) tls_.require(mode->second, option);
    return mode != modes.end();
  }

  static bool setTimeout(std::chrono::milliseconds& timeout, Value value) {
    timeout = parseTimeSpan(value).value_or(std::chrono::milliseconds(0));
    return timeout.count() > 0 && timeout <= kMaxTimeout;
  }

  bool setOnce(std::string& field, Value value, std::string_view what) {
    if (!field.empty() && field != value) problems_.add(fmt::format("{} is given twice; keep one", what));
    field = value;
    return !value.empty();
  }

  void addSetting(const std::string& name, Value value) {
    if (isWord(name, "_")) {
      setOnce(endpoint_.settings[name], value, "setting " + name);
    } else {
      problems_.add("the name of a setting may hold only letters, digits and _");
    }
  }

  void reportUnknown(const Option& option);

  Endpoint& endpoint_;
  Problems& problems_;
  TlsChoice tls_;
  std::map<std::string_view, std::string> seen_;
  bool afterSecret_ = false;  ///< What follows may be the rest of a secret with a raw `&`.
};

struct KnownOption {
  std::string_view name;
  bool (OptionReader::*read)(const std::string&);
  std::string_view form;
  std::optional<Database> onlyFor;
  std::string_view otherNames;  ///< Those of drivers and dpone, squashed.
};

constexpr std::string_view kTimeoutForm = "a duration such as 30s or 5m, above zero and at most 24d";

constexpr std::array<KnownOption, 17> kOptions{{
    {"tls", &OptionReader::tls, "verify, no-verify, off or strict"},
    {"ca", &OptionReader::ca, "the path of a PEM file", {}, "sslca serversslcert"},
    {"database", &OptionReader::database, "a name"},
    {"timeout", &OptionReader::timeout, kTimeoutForm, {}, "querytimeout sendreceivetimeout"},
    {"connect_timeout", &OptionReader::connectTimeout, kTimeoutForm, {}, "logintimeout"},
    {"secure", &OptionReader::secure, "true or false", Database::ClickHouse},
    {"settings", &OptionReader::settings, "a JSON object", Database::ClickHouse},
    {"encrypt", &OptionReader::encrypt, "true, false, mandatory, optional or strict", Database::SqlServer},
    {"trustServerCertificate", &OptionReader::trustServerCertificate, "true or false", Database::SqlServer},
    {"hostNameInCertificate", &OptionReader::hostNameInCertificate, "a host name", Database::SqlServer},
    {"instance", &OptionReader::instance, "an instance name", Database::SqlServer},
    {"browser_port", &OptionReader::browserPort, "a number from 1 to 65535", Database::SqlServer},
    {"access_token", &OptionReader::accessToken, "a token", Database::SqlServer},
    {"ssl", &OptionReader::ssl, "true or false", Database::MariaDb, "usessl"},
    {"ssl_mode", &OptionReader::sslMode, "disabled, required, verify_ca or verify_identity",
     Database::MariaDb},
    {"ssl_verify_server_cert", &OptionReader::sslVerifyServerCert, "true or false", Database::MariaDb,
     "sslverifycert verifyservercertificate"},
    {"charset", &OptionReader::charset, "utf8mb4; each column is read and written in its own character set",
     Database::MariaDb},
}};

void OptionReader::readScheme(std::string_view scheme) {
  const std::string name = toLower(scheme);
  if (name == "clickhouses" || name.ends_with("https")) tls_.encrypt(true, name + "://");
  if (name == "http") tls_.encrypt(false, "http://");
}

void OptionReader::read(const Option& option) {
  if (option.onlyFor && option.onlyFor != endpoint_.kind) return;
  const std::string name = squash(option.name);
  const auto* known = std::find_if(kOptions.begin(), kOptions.end(), [&](const KnownOption& candidate) {
    return squash(candidate.name) == name || contains(split(candidate.otherNames, ' '), name);
  });
  if (endpoint_.kind == Database::ClickHouse && toLower(option.name).starts_with(kSettingPrefix)) {
    addSetting(option.name.substr(kSettingPrefix.size()), option.value);
  } else if (known == kOptions.end()) {
    reportUnknown(option);
  } else if (known->onlyFor && known->onlyFor != endpoint_.kind) {
    problems_.add(fmt::format("option {} is for {} only", known->name, productName(*known->onlyFor)));
  } else if (const auto [first, isNew] = seen_.emplace(known->name, option.value); !isNew) {
    if (first->second != option.value) problems_.add(fmt::format("{} is given twice; keep one", known->name));
  } else if (!(this->*known->read)(option.value)) {
    problems_.add(fmt::format("option {} must be {}", known->name, known->form));
  }
  afterSecret_ =
      afterSecret_ || name.find("token") != std::string::npos || name == "password" || name == "pwd";
}

void OptionReader::reportUnknown(const Option& option) {
  if (contains({"user", "username", "uid", "password", "pwd"}, squash(option.name))) {
    problems_.add(
        fmt::format("{} is not an option; write user:password@ before the host", show(option.name)));
    return;
  }
  Words names;
  for (const KnownOption& known : kOptions) {
    if (!known.onlyFor || known.onlyFor == endpoint_.kind) names.push_back(known.name);
  }
  if (endpoint_.kind == Database::ClickHouse) names.emplace_back("setting.NAME");
  const std::string_view guess = closest(option.name, names);
  problems_.add(fmt::format(
      "unknown option {}; {}",
      afterSecret_ ? "after a secret (percent-encoding writes & as %26)" : show(option.name),
      guess.empty() ? "use " + listAlternatives(names) : fmt::format("did you mean '{}'?", guess)));
}

}  // namespace

std::optional<Tls> applyOptions(std::string_view scheme, const std::vector<Option>& options,
                                Endpoint& endpoint, Problems& problems) {
  OptionReader reader(endpoint, problems);
  reader.readScheme(scheme);
  for (const Option& option : options) reader.read(option);
  return reader.chosenTls();
}

}  // namespace waybill::manifest
