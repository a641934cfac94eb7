#include "dbt/jinja.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "mssql/query_text.h"

namespace waybill::dbt {
namespace {

/// Stands for a printed expression in the SQL around it, with its number after it.
constexpr std::string_view kMark = "waybill$printed$";

bool isInName(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

struct Tag {
  std::vector<std::string_view> tokens;  ///< Names and signs. A string is its opening quote.
  size_t end = 0;
};

/// Reads `{{ }}` or `{% %}` from its first brace.
Tag readTag(std::string_view code, size_t at) {
  const std::string_view closing = code[at + 1] == '{' ? "}}" : "%}";
  Tag tag;
  int braces = 0;
  for (at += 2; at < code.size() && (braces > 0 || code.substr(at, 2) != closing);) {
    const char first = code[at];
    const size_t start = at++;
    while (isInName(first) && at < code.size() && isInName(code[at])) ++at;
    if (std::isspace(static_cast<unsigned char>(first)) != 0 || first == '-' || first == '+') continue;
    tag.tokens.push_back(code.substr(start, at - start));
    braces += first == '{' ? 1 : first == '}' ? -1 : 0;
    if (first != '\'' && first != '"') continue;
    while (at < code.size() && code[at] != first) at += code[at] == '\\' ? 2 : 1;
    ++at;
  }
  tag.end = std::min(at + 2, code.size());
  return tag;
}

bool isOnly(const Tag& tag, std::string_view word) {
  return tag.tokens.size() == 1 && tag.tokens[0] == word;
}

/// Where the `{% endraw %}` after `at` starts.
size_t endOfRaw(std::string_view code, size_t at) {
  at = code.find("{%", at);
  while (at != std::string_view::npos && !isOnly(readTag(code, at), "endraw")) at = code.find("{%", at + 2);
  return std::min(at, code.size());
}

void addNames(const Tag& tag, bool withVariables, JinjaNames& names) {
  const auto token = [&](size_t i) { return i < tag.tokens.size() ? tag.tokens[i] : ""; };
  for (size_t i = 0; i < tag.tokens.size(); ++i) {
    if (!isInName(token(i)[0]) || token(i - 1) == "macro") continue;
    const bool isAssigned = token(i + 1) == "=" && token(i + 2) != "=";
    if (token(i + 1) == "(") {
      names.calls.emplace(token(i));
    } else if (withVariables && token(i - 1) != "." && !isAssigned) {
      names.variables.emplace(token(i));
    }
  }
}

/// A call of `name` may end up in `name` or, by dispatch, in `adapter__name`.
bool implements(const Macro& macro, const std::string& name) {
  return macro.name == name || macro.name.ends_with("__" + name);
}

/// Those of `listed` that are called, and for a name that dbt does not list, every macro of that name.
std::vector<std::string> macrosBehind(const std::set<std::string>& calls,
                                      const std::vector<std::string>& listed, const Graph& graph) {
  std::vector<std::string> ids;
  for (const std::string& name : calls) {
    const size_t before = ids.size();
    for (const std::string& id : listed) {
      const auto macro = graph.macros.find(id);
      if (macro != graph.macros.end() && implements(macro->second, name)) ids.push_back(id);
    }
    if (ids.size() > before) continue;
    for (const auto& [id, macro] : graph.macros) {
      if (macro.name == name) ids.push_back(id);
    }
  }
  return ids;
}

}  // namespace

JinjaNames jinjaNamesOf(std::string_view code) {
  JinjaNames names;
  std::string sql;
  std::vector<Tag> printed;
  for (size_t at = 0; at < code.size();) {
    const std::string_view pair = code.substr(at, 2);
    if (pair == "{#") {
      at = std::min(code.find("#}", at + 2), code.size()) + 2;
    } else if (pair == "{{") {
      sql += fmt::format(" {}{} ", kMark, printed.size());
      at = printed.emplace_back(readTag(code, at)).end;
    } else if (pair == "{%") {
      const Tag tag = readTag(code, at);
      addNames(tag, true, names);
      at = isOnly(tag, "raw") ? endOfRaw(code, tag.end) : tag.end;
      sql += code.substr(tag.end, at - tag.end);
    } else {
      sql += code[at++];
    }
  }
  for (const std::string& word : mssql::wordsOf(sql)) {
    for (size_t at = word.find(kMark); at != std::string::npos; at = word.find(kMark, at + 1)) {
      const size_t number = std::strtoul(&word[at + kMark.size()], nullptr, 10);
      if (number < printed.size()) addNames(printed[number], word[0] != '\'', names);
    }
  }
  return names;
}

std::vector<JinjaUse> findUses(const manifest::Words& names, std::string_view code,
                               const std::vector<std::string>& macros, const Graph& graph) {
  std::vector<JinjaUse> uses;
  std::vector<std::string> pending;
  const auto search = [&](std::string_view text, const std::vector<std::string>& listed,
                          const std::string& id) {
    const JinjaNames found = jinjaNamesOf(text);
    for (const std::string_view wanted : names) {
      const std::string name(wanted);
      if (found.variables.contains(name) || found.calls.contains(name)) uses.push_back({name, id});
    }
    std::ranges::copy(macrosBehind(found.calls, listed, graph), std::back_inserter(pending));
  };
  search(code, macros, "");
  std::set<std::string> seen;
  while (!pending.empty()) {
    const auto macro = graph.macros.find(pending.back());
    pending.pop_back();
    if (macro == graph.macros.end() || manifest::contains(names, macro->second.name) ||
        !seen.insert(macro->first).second)
      continue;
    search(macro->second.code, macro->second.calls, macro->first);
    // These include what it dispatches to.
    std::ranges::copy(macro->second.calls, std::back_inserter(pending));
  }
  return uses;
}

}  // namespace waybill::dbt
