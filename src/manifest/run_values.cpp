#include "manifest/run_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"
#include "manifest/text.h"
#include "manifest/values.h"

namespace waybill::manifest {
namespace {

/// In the one spelling that every date function of both databases reads.
constexpr std::string_view kStandInTime = "2000-01-01 00:00:00";

/// Airflow renders a value that it does not have as `None`.
std::string cleaned(std::string_view value) {
  return contains({"none", "null"}, toLower(trim(value))) ? "" : std::string(trim(value));
}

/// The date as it is written, which for a time with an offset need not be the date in UTC.
std::string dateOf(std::string_view time) {
  const std::optional<Instant> midnight = parseInstant(time.substr(0, time.find_first_of("Tt +ZzUu")));
  return midnight ? formatInstant(*midnight).substr(0, 10) : "";
}

}  // namespace

std::optional<Placeholder> findPlaceholder(std::string_view text) {
  for (size_t open = text.find("{{"); open != std::string_view::npos; open = text.find("{{", open + 1)) {
    const size_t close = text.find("}}", open);
    if (close == std::string_view::npos) break;
    const std::string_view content = trim(text.substr(open + 2, close - open - 2));
    const bool isAccented = !content.empty() && static_cast<unsigned char>(content[0]) >= 0x80;
    if (isAccented || (isWord(content.substr(0, 1), "_") && content.find_first_of(kDigits) != 0))
      return Placeholder{open, close + 2, content};
  }
  return std::nullopt;
}

Invocation withVariables(Invocation invocation, const Environment& environment) {
  const auto fill = [&](std::string& flag, const char* variable) {
    flag = cleaned(cleaned(flag).empty() ? environment(variable).value_or("") : flag);
  };
  fill(invocation.intervalStart, "DPONE_INTERVAL_START");
  fill(invocation.intervalEnd, "DPONE_INTERVAL_END");
  fill(invocation.executionDate, "DPONE_LOGICAL_DATE");
  return invocation;
}

bool RunValues::isToken(std::string_view name) {
  return contains({"data_interval_start", "data_interval_end", "logical_date", "ds", "dag_run_id"}, name);
}

RunValues::RunValues(const Invocation& invocation, Purpose purpose, const Environment& environment,
                     Report& report)
    : valuesRequired_(purpose == Purpose::Run), inBackfill_(!invocation.step.empty()) {
  const auto addTime = [&](Token token, const std::string& typed, const char* flag, const char* variable) {
    const bool fromFlag = !cleaned(typed).empty();
    token.value = cleaned(fromFlag ? typed : environment(variable).value_or(""));
    try {
      if (!token.value.empty()) parseTimeArgument(fromFlag ? flag : variable, token.value);
    } catch (const Error& error) {
      report.add(Report::kNoLine, error.what());
      token.value.clear();
      token.reported = true;
    }
    tokens_.push_back(std::move(token));
  };
  addTime({"data_interval_start", "--interval-start or set DPONE_INTERVAL_START", kStandInTime},
          invocation.intervalStart, "--interval-start", "DPONE_INTERVAL_START");
  addTime({"data_interval_end", "--interval-end or set DPONE_INTERVAL_END", kStandInTime},
          invocation.intervalEnd, "--interval-end", "DPONE_INTERVAL_END");
  addTime({"logical_date", "--execution-date or set DPONE_LOGICAL_DATE", kStandInTime},
          invocation.executionDate, "--execution-date", "DPONE_LOGICAL_DATE");
  const Token logicalDate = tokens_.back();
  tokens_.push_back({"ds", logicalDate.origin, kStandInTime.substr(0, 10), dateOf(logicalDate.value),
                     logicalDate.reported});
  const std::string dagRunId = cleaned(environment("DPONE_DAG_RUN_ID").value_or(""));
  tokens_.push_back({"dag_run_id", "--run-id or set DPONE_DAG_RUN_ID", "plan",
                     dagRunId.empty() ? invocation.runId : dagRunId});
}

RunValues::Rendered RunValues::render(std::string_view text, const Field& where) const {
  Rendered rendered;
  while (const std::optional<Placeholder> found = findPlaceholder(text)) {
    rendered.text += text.substr(0, found->start);
    appendToken(found->content, where, rendered);
    text.remove_prefix(found->end);
  }
  rendered.text += text;
  return rendered;
}

std::string RunValues::renderSql(const Field& field) const {
  std::string sql(trim(render(field.text(), field).text));
  if (sql.ends_with(';')) sql.pop_back();
  return sql;
}

void RunValues::appendToken(std::string_view name, const Field& where, Rendered& rendered) const {
  const auto token =
      std::find_if(tokens_.begin(), tokens_.end(), [&](const Token& known) { return known.name == name; });
  if (token == tokens_.end()) {
    Words names;
    for (const Token& known : tokens_) names.push_back(known.name);
    where.explain(fmt::format("unknown token {}; use {}", show(name), listAlternatives(names)));
    rendered.text += kStandInTime;
    rendered.hasStandIn = true;
    return;
  }
  if (token->value.empty()) {
    if (valuesRequired_ && !token->reported)
      where.complain(fmt::format("needs {}: pass {}", name, token->origin));
    rendered.text += token->standIn;
    rendered.hasStandIn = true;
    return;
  }
  if (name == "dag_run_id" && !isWord(token->value, "_.:+-")) {
    where.explain(
        fmt::format("dag_run_id goes into SQL, so it may hold only letters, digits and _ . : + -, unlike {}",
                    show(token->value)));
  }
  rendered.text += token->value;
}

}  // namespace waybill::manifest
