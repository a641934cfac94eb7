// URLs, connection strings and the other short texts that users write. An input is a byte that says which,
// then the text. Nothing connects, and the variables are not those of the process.

#include "manifest/connections.h"
#include "manifest/table_name_parser.h"
#include "manifest/templates.h"
#include "manifest/url_template.h"
#include "manifest/values.h"
#include "sets/steps.h"
#include "target.h"

namespace waybill::fuzz {
namespace {

using manifest::YamlNode;

enum Choice : char { kUrl, kAirflow, kFields, kNames, kValue, kTemplate, kChoices };

/// `lines` are of the form `NAME=value`.
manifest::Environment environmentOf(std::string_view lines) {
  return [lines](const std::string& name) -> std::optional<std::string> {
    for (std::string_view rest = lines; !rest.empty();) {
      std::string_view line = takeUpTo('\n', rest);
      if (takeUpTo('=', line) == name) return std::string(line);
    }
    return std::nullopt;
  };
}

void readNames(std::string_view text) {
  accepts([&] { manifest::parseTableName(text); });
  accepts([&] { manifest::parseColumnList(text); });
  for (const sets::TablePattern& pattern : manifest::parseTablePatterns(text))
    sets::matchesWildcards(pattern.table.name, text);
}

void readValue(std::string_view text) {
  manifest::parseCount(text);
  manifest::parseNumber(text);
  manifest::parseSize(text);
  manifest::parseTimeSpan(text);
  sets::parseStep(text);
  accepts([&] { formatInstant(manifest::parseTimeArgument("the time", text)); });
}

/// Each line is a variable, from `a` on.
void fillVariables(std::string_view lines) {
  YamlNode variables{.shape = YamlNode::Shape::Map};
  for (char name = 'a'; name < 'f' && !lines.empty(); ++name) {
    variables.children.push_back(
        {.shape = YamlNode::Shape::Text, .key = {name}, .text = std::string(takeUpTo('\n', lines))});
  }
  manifest::Report report("job.yaml");
  size_t work = 0;
  manifest::fillTemplates(variables, variables, report, work);
  report.throwIfAny();
}

}  // namespace

void parse(std::string_view input) {
  switch (takeChoice(input) % kChoices) {
    case kUrl: {
      const std::string_view pattern = takeUpTo('\n', input);
      const manifest::Environment environment = environmentOf(input);
      manifest::resolveEndpoint(manifest::expandUrl(pattern, environment), {}, environment).describe();
      break;
    }
    case kAirflow:
      manifest::resolveConnection("id", "airflow", Database::SqlServer,
                                  [&](const std::string&) { return std::string(input); });
      break;
    case kFields: manifest::resolveEndpoint("id", Database::MariaDb, environmentOf(input)); break;
    case kNames: return readNames(input);
    case kValue: return readValue(input);
    default: return fillVariables(input);
  }
}

std::vector<std::string> seeds() {
  const std::pair<Choice, const char*> texts[] = {
      {kUrl, "clickhouse://user:p%40ss@localhost:8123/db?tls=off&timeout=5m&setting.max_block_size=100"},
      {kUrl, "mssql://sa:p@ss:w#rd@localhost\\instance/db?encrypt=yes&TrustServerCertificate=true"},
      {kUrl, "mssql://localhost,1433/db?tls=strict&access_token=abc&connect_timeout=PT1.5S"},
      {kUrl, "mysql://root@[::1]:3306/d%C3%A9?ssl-mode=REQUIRED"},
      {kUrl, "mariadb://${USER}:${PASSWORD}@${HOST}/db\nUSER=u\nPASSWORD=@:/?#%\nHOST=localhost:3306"},
      {kUrl, "URL\nURL=clickhouse://localhost?secure=1"},
      {kAirflow, R"({"conn_type": "mssql", "host": "localhost", "port": 1433, "schema": "db", "login": "sa",)"
                 R"( "password": "p", "extra": {"encrypt": true, "driver": "any"}})"},
      {kAirflow,
       "clickhouse://u:p@localhost/db?__extra__=%7B%22settings%22%3A%7B%22max_threads%22%3A2%7D%7D"},
      {kFields, "ID_HOST=localhost\nID_PORT=3306\nID_USER=u\nID_PASSWORD=p\nID_DATABASE=db\nID_SSL=true"},
      {kFields, "ID_TYPE=clickhouse\nID_HOST=localhost\nID_SETTINGS={\"max_threads\": 2}\nID_TIMEOUT=90"},
      {kNames, "[a.]]b].\"c\"\"d\", `e``f`, sales.o*r?"},
      {kValue, "1_000"},
      {kValue, "1.5 GiB"},
      {kValue, "2.5e3ms"},
      {kValue, "P1Y2M3W4DT5H6M7.5S"},
      {kValue, "2026-09-10T12:00:00.123456789+02:00"},
      {kTemplate,
       "{{ b | upper | replace('X', c) }}_{{ z | default(\"d\") }}\n{{ c | dpone_snake }}x\nCamelЯ 1"},
  };
  std::vector<std::string> all;
  for (const auto& [choice, text] : texts) all.push_back(static_cast<char>(choice) + std::string(text));
  return all;
}

}  // namespace waybill::fuzz
