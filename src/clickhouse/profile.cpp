#include "clickhouse/profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "clickhouse/text_query.h"

namespace waybill::clickhouse {
namespace {

enum class Need {
  CutsOff,    ///< Any other value ends a result early, without an error.
  Filters,    ///< Any other value leaves rows out.
  Required,   ///< Any other value can give wrong rows, but is nobody's intended restriction.
  ForQuery,   ///< Required for clauses that only the user's own query can have.
  ForJson,    ///< Required for exact JSON text.
  Preferred,  ///< Set where the user may.
  ForTarget,  ///< Required wherever we write.
  ForTargetIfAllowed,
};

struct Rule {
  std::string_view name;
  std::string_view value;
  Need need;
};

constexpr auto kRules = std::to_array<Rule>({
    {"limit", "0", Need::CutsOff},
    {"offset", "0", Need::CutsOff},
    {"read_overflow_mode", "throw", Need::CutsOff},
    {"read_overflow_mode_leaf", "throw", Need::CutsOff},
    {"result_overflow_mode", "throw", Need::CutsOff},
    {"timeout_overflow_mode", "throw", Need::CutsOff},
    {"timeout_overflow_mode_leaf", "throw", Need::CutsOff},
    {"additional_table_filters", "{}", Need::Filters},
    {"additional_result_filter", "", Need::Filters},
    {"parallel_replicas_count", "0", Need::Filters},
    {"use_query_cache", "0", Need::Required},
    {"apply_deleted_mask", "1", Need::Required},
    {"apply_patch_parts", "1", Need::Required},
    {"ignore_cold_parts_seconds", "0", Need::Required},
    {"empty_result_for_aggregation_by_empty_set", "0", Need::Required},
    {"output_format_native_encode_types_in_binary_format", "0", Need::Required},
    {"describe_include_subcolumns", "0", Need::Required},
    {"describe_include_virtual_columns", "0", Need::Required},
    {"describe_compact_output", "0", Need::Required},
    {"group_by_overflow_mode", "throw", Need::ForQuery},
    {"sort_overflow_mode", "throw", Need::ForQuery},
    {"distinct_overflow_mode", "throw", Need::ForQuery},
    {"set_overflow_mode", "throw", Need::ForQuery},
    {"join_overflow_mode", "throw", Need::ForQuery},
    {"transfer_overflow_mode", "throw", Need::ForQuery},
    {"skip_unavailable_shards", "0", Need::ForQuery},
    {"output_format_json_quote_denormals", "1", Need::ForJson},
    {"output_format_json_quote_64bit_integers", "0", Need::ForJson},
    {"output_format_json_escape_forward_slashes", "0", Need::ForJson},
    {"output_format_json_validate_utf8", "0", Need::ForJson},
    {"output_format_json_quote_64bit_floats", "0", Need::ForJson},
    {"output_format_json_quote_decimals", "0", Need::ForJson},
    {"output_format_json_named_tuples_as_objects", "1", Need::ForJson},
    {"output_format_json_skip_null_value_in_named_tuples", "0", Need::ForJson},
    {"output_format_json_map_as_array_of_tuples", "0", Need::ForJson},
    {"date_time_output_format", "iso", Need::ForJson},
    {"select_sequential_consistency", "1", Need::Preferred},
    {"do_not_merge_across_partitions_select_final", "0", Need::Preferred},
    {"defer_partition_pruning_after_final", "1", Need::Preferred},
    {"use_skip_indexes_if_final_exact_mode", "1", Need::Preferred},
    {"cancel_http_readonly_queries_on_client_close", "1", Need::Preferred},
    {"async_insert", "0", Need::ForTarget},
    {"insert_deduplicate", "0", Need::ForTarget},
    {"deduplicate_insert", "backward_compatible_choice", Need::ForTarget},
    {"insert_deduplication_token", "", Need::ForTarget},
    {"insert_null_as_default", "0", Need::ForTarget},
    {"input_format_null_as_default", "0", Need::ForTarget},
    {"input_format_native_allow_types_conversion", "0", Need::ForTarget},
    {"input_format_native_decode_types_in_binary_format", "0", Need::ForTarget},
    {"input_format_skip_unknown_fields", "0", Need::ForTarget},
    {"input_format_defaults_for_omitted_fields", "1", Need::ForTarget},
    {"input_format_allow_errors_num", "0", Need::ForTarget},
    {"input_format_allow_errors_ratio", "0", Need::ForTarget},
    {"optimize_on_insert", "0", Need::ForTarget},
    {"data_type_default_nullable", "0", Need::ForTarget},
    {"flatten_nested", "0", Need::ForTarget},
    {"final", "0", Need::ForTarget},
    {"implicit_transaction", "0", Need::ForTarget},
    {"aggregate_functions_null_for_empty", "0", Need::ForTarget},
    {"transform_null_in", "0", Need::ForTarget},
    {"prefer_column_name_to_alias", "0", Need::ForTarget},
    {"join_use_nulls", "0", Need::ForTarget},
    {"cast_keep_nullable", "0", Need::ForTarget},
    {"session_timezone", "", Need::ForTarget},
    {"date_time_output_format", "simple", Need::ForTarget},
    {"format_tsv_null_representation", "\\N", Need::ForTarget},
    {"output_format_tsv_crlf_end_of_line", "0", Need::ForTarget},
    {"fsync_metadata", "1", Need::ForTarget},
    {"max_partitions_per_insert_block", "0", Need::ForTargetIfAllowed},
    {"max_result_rows", "0", Need::ForTargetIfAllowed},
    {"max_result_bytes", "0", Need::ForTargetIfAllowed},
    {"max_table_size_to_drop", "0", Need::ForTargetIfAllowed},
    {"max_partition_size_to_drop", "0", Need::ForTargetIfAllowed},
    {"force_index_by_date", "0", Need::ForTargetIfAllowed},
    {"force_primary_key", "0", Need::ForTargetIfAllowed},
    {"allow_suspicious_low_cardinality_types", "1", Need::ForTargetIfAllowed},
    {"allow_suspicious_fixed_string_types", "1", Need::ForTargetIfAllowed},
    {"precise_float_parsing", "1", Need::ForTargetIfAllowed},
    {"cast_string_to_date_time_mode", "best_effort", Need::ForTargetIfAllowed},
    {"print_pretty_type_names", "0", Need::ForTargetIfAllowed},
    {"show_table_uuid_in_table_create_query_if_not_nil", "0", Need::ForTargetIfAllowed},
    {"send_progress_in_http_headers", "1", Need::ForTargetIfAllowed},
});

/// Small blocks stay in the processor's cache, and keep memory low when rows are large.
constexpr uint64_t kBlockRows = 8192;

bool mentions(const Error& error, std::string_view text) {
  return std::string_view(error.what()).find(text) != std::string_view::npos;
}

/// `limit` and `offset`, where they are not 0. The analyzer moves them into the plan, and from then on
/// system.settings and getSetting show 0.
Settings readPaging(HttpClient& client, const Cancellation& cancellation) {
  Settings paging;
  for (const auto& row : queryUncached(client, {"EXPLAIN actions = 1 SELECT 1"}, 1, cancellation)) {
    const std::string& line = row[0];
    const size_t number = line.find_last_not_of("0123456789") + 1;
    if (number == line.size() || line[number] == '0') continue;
    const std::string_view label = std::string_view(line).substr(0, number);
    if (label.ends_with("Limit ")) paging["limit"] = line.substr(number);
    if (label.ends_with("Offset ")) paging["offset"] = line.substr(number);
  }
  return paging;
}

/// Everything comes as one row, which `limit` cannot shorten. Empty if some setting has removed even that.
Profile readSettings(HttpClient& client, const Cancellation& cancellation) {
  const Settings paging = readPaging(client, cancellation);
  if (paging.contains("offset")) client.addSettings({{"offset", "0"}});
  const TextRows rows = queryUncached(
      client,
      {"SELECT toString(version()), arrayStringConcat(groupArray(concat(name, ' ', toString(readonly), "
       "value, '\\0'))), toString(currentDatabase()), toString(toYear(reinterpret(toInt64(253402214400), "
       "'DateTime64(0)'))) FROM system.settings"},
      4, cancellation);
  if (rows.empty()) return {};
  Profile profile{.serverVersion = rows[0][0], .database = rows[0][2], .hasAllYears = rows[0][3] == "9999"};
  for (std::string_view rest = rows[0][1]; rest.find('\0') != std::string_view::npos;) {
    const std::string_view entry = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(entry.size() + 1);
    const size_t space = entry.find(' ');
    if (space == std::string_view::npos || space + 1 == entry.size()) continue;
    profile.settings[std::string(entry.substr(0, space))] = {std::string(entry.substr(space + 2)),
                                                             entry[space + 1] == '0'};
  }
  for (const auto& [name, value] : paging) profile.settings[name].value = value;
  return profile;
}

/// Null if the server has no such setting, or if it is as the rule wants it.
const Profile::Setting* findBreach(const Profile& profile, const Rule& rule) {
  const auto found = profile.settings.find(std::string(rule.name));
  return found == profile.settings.end() || found->second.value == rule.value ? nullptr : &found->second;
}

bool mayCompress(const Profile& profile, const Endpoint& endpoint) {
  const std::string name = "enable_http_compression";
  return !endpoint.settings.contains(name) && profile.has(name) &&
         (profile.mayChange(name) || profile.settings.at(name).value == "1");
}

/// What every use starts from. `readSettings` may have had to change these before it could see them.
Settings basicChanges(const Profile& profile) {
  Settings changes;
  if (profile.mayChange("use_query_cache")) changes["use_query_cache"] = "0";
  return changes;
}

}  // namespace

Profile readProfile(HttpClient& client, const Cancellation& cancellation) {
  std::string obstacle = "a result filter shortens its results; use a user without one";
  try {
    if (Profile profile = readSettings(client, cancellation); !profile.settings.empty()) return profile;
  } catch (const Error& error) {
    if (mentions(error, "(READONLY)") || mentions(error, "(SETTING_CONSTRAINT_VIOLATION)")) {
      obstacle = fmt::format("it may not change a setting (readonly = 2 would allow that): {}", error.what());
    } else if (!mentions(error, "(UNKNOWN_IDENTIFIER)")) {
      throw;
    }
  }
  return {.obstacle =
              fmt::format("ClickHouse user {} cannot be used, because {}", client.endpoint().user, obstacle)};
}

ReadingSettings settingsForReading(const Profile& profile, const Endpoint& endpoint, bool ownQuery,
                                   bool wantsJson, Problems& problems) {
  if (!profile.obstacle.empty()) {
    problems.add(profile.obstacle);
    return {.catalogIsWhole = false};
  }
  ReadingSettings reading{basicChanges(profile)};
  Settings& changes = reading.changes;
  for (const Rule& rule : kRules) {
    // These also change what the functions in the user's own query give.
    if (rule.need == Need::ForJson && !wantsJson) continue;
    const Profile::Setting* found = findBreach(profile, rule);
    if (found == nullptr || rule.need == Need::ForTarget || rule.need == Need::ForTargetIfAllowed) continue;
    const bool changeable = found->changeable;
    if (changeable && rule.need != Need::Filters) changes[std::string(rule.name)] = rule.value;

    const std::string has =
        fmt::format("ClickHouse user {} has {} = {}", endpoint.user, rule.name, found->value);
    const bool shortens = rule.need == Need::CutsOff || rule.need == Need::Filters;
    if (shortens && !ownQuery && (changeable || rule.need == Need::Filters)) {
      problems.add(fmt::format(
          "{}, which shortens results without an error; read as another user, or use `source.query`, which "
          "{}",
          has, rule.need == Need::CutsOff ? "lifts that setting" : "loads the rows that this user sees"));
    }
    if (changeable) continue;
    const std::string locked = fmt::format(
        "{} and may not change it; a whole and exact read needs {} (readonly = 2 would let waybill set it)",
        has, rule.value);
    if (rule.need == Need::CutsOff) reading.catalogIsWhole = false;
    if (rule.need == Need::CutsOff || rule.need == Need::Required || rule.need == Need::ForJson ||
        (rule.need == Need::ForQuery && ownQuery)) {
      problems.add(locked);
    }
  }

  if (const std::string name = "max_block_size";
      profile.mayChange(name) && !endpoint.settings.contains(name) &&
      std::strtoull(profile.settings.at(name).value.c_str(), nullptr, 10) > kBlockRows) {
    changes[name] = std::to_string(kBlockRows);
  }
  // A query is not counted, so the end of the compressed frame is what shows that nothing was cut off.
  if (mayCompress(profile, endpoint) && (ownQuery || !endpoint.isLoopback()))
    changes["enable_http_compression"] = "1";
  // With `break` these only page a result, as `limit` does. Limits on reading and time guard the server.
  for (const char* name : {"max_result_rows", "max_result_bytes"}) {
    if (changes.contains("result_overflow_mode") && profile.mayChange(name)) changes[name] = "0";
  }
  // Any user may send the value in force, so a `limit` that the plan did not show is lifted or an error.
  if (reading.catalogIsWhole && profile.has("limit")) changes["limit"] = changes["offset"] = "0";
  return reading;
}

Settings settingsForWriting(const Profile& profile, const Endpoint& endpoint, Problems& problems) {
  if (!profile.obstacle.empty()) {
    problems.add(profile.obstacle);
    return {};
  }
  const bool readOnly = profile.has("readonly") && profile.settings.at("readonly").value != "0";
  if (readOnly) {
    problems.add(fmt::format("ClickHouse user {} has readonly = {}; load as a user who may write",
                             endpoint.user, profile.settings.at("readonly").value));
  }
  Settings changes = basicChanges(profile);
  for (const Rule& rule : kRules) {
    const Profile::Setting* found = findBreach(profile, rule);
    if (found == nullptr || rule.need == Need::ForJson || rule.need == Need::Preferred) continue;
    const std::string has =
        fmt::format("ClickHouse user {} has {} = {}", endpoint.user, rule.name, found->value);
    if (rule.need == Need::Filters) {
      problems.add(has + ", which hides rows of the target without an error; load as another user");
    } else if (found->changeable) {
      changes[std::string(rule.name)] = rule.value;
    } else if (rule.need != Need::ForTargetIfAllowed && !readOnly) {
      problems.add(fmt::format("{} and may not change it; an exact load needs '{}'", has, rule.value));
    }
  }
  if (profile.mayChange("limit")) changes["limit"] = changes["offset"] = "0";
  if (mayCompress(profile, endpoint) && !endpoint.isLoopback()) changes["enable_http_compression"] = "1";
  // Progress keeps a long statement from looking like a dead server.
  if (const std::string name = "http_headers_progress_interval_ms"; profile.mayChange(name))
    changes[name] = std::to_string(endpoint.timeout.count() / 3);
  return changes;
}

Settings jsonSettings() {
  Settings settings;
  for (const Rule& rule : kRules) {
    if (rule.need == Need::ForJson) settings[std::string(rule.name)] = rule.value;
  }
  return settings;
}

}  // namespace waybill::clickhouse
