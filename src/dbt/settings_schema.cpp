#include "dbt/settings_schema.h"

#include <algorithm>

namespace waybill::dbt {
namespace {

using manifest::Key;
using Kind = Key::Kind;

constexpr uint64_t kCenturyMillis = uint64_t{36'500} * 86'400'000;

const Key& member(const Key& section, std::string_view name) {
  return *std::ranges::find(section.keys, name, &Key::name);
}

/// The section with only the keys that are named, with spaces between them, and then `more`.
Key narrowed(Key section, std::string_view names, const std::vector<Key>& more = {}) {
  const manifest::Words kept = manifest::split(names, ' ');
  std::erase_if(section.keys, [&](const Key& key) { return !manifest::contains(kept, key.name); });
  section.keys.insert(section.keys.end(), more.begin(), more.end());
  return section;
}

Key section(std::string_view name, std::vector<Key> keys) {
  return {.name = name, .kind = Kind::Section, .keys = std::move(keys)};
}

Key refused(std::string_view name, std::string_view advice) {
  return {.name = name, .kind = Kind::Refused, .advice = advice};
}

Key duration(std::string_view name, uint64_t least) {
  return {.name = name, .kind = Kind::Duration, .least = least, .most = kCenturyMillis};
}

Key profiles() {
  const Key& load = manifest::manifestSchema();
  const Key& source = member(load, "source");
  Key key = narrowed(
      load, "column_defaults memory_limit lock_timeout lease description",
      {{.name = "event_times", .kind = Kind::Choice, .choices = {"utc"}},
       narrowed(source, "type url connection_id connection_type host user username password",
                {narrowed(member(source, "options"), "native_transfer")}),
       narrowed(
           member(load, "sink"),
           "type url connection_id connection_type host user username password exclusive_writer",
           {section("table", {{.name = "schema"},
                              refused("name", "a model names its table, under meta.dpone.publish.target")})}),
       section("budgets", {{.name = "rows", .kind = Kind::Count, .least = 1},
                           {.name = "shadow_bytes", .kind = Kind::Size, .least = 1},
                           duration("time", 1)}),
       section("retention", {duration("generations", 0), duration("images", 0)})});
  key.name = "profiles";
  key.kind = Kind::SectionMap;
  return key;
}

Key publish() {
  const Key& load = manifest::manifestSchema();
  const Key& sink = member(load, "sink");
  return section("",
                 {{.name = "enabled", .kind = Kind::Flag},
                  {.name = "profile"},
                  {.name = "workflow"},
                  section("target", {{.name = "schema"}, {.name = "table"}}),
                  section("physical_design", {member(sink, "order_by"), member(sink, "partition_by")}),
                  narrowed(member(load, "columns"), "type as rounding offsets",
                           {refused("rename", "rename it in the model"),
                            refused("exclude", "leave it out of the model")}),
                  refused("event_time", "remove it: the event time is the one date or time in unique_key"),
                  refused("strategy", "remove it: a day is always upserted by the model's unique_key"),
                  refused("execution", "set limits in the profile file"),
                  refused("quality", "remove it: every refresh is verified by content"),
                  {.name = "lineage",
                   .kind = Kind::Refused,
                   .choices = {"false"},
                   .advice = "waybill adds no columns to a table"}});
}

}  // namespace

const Key& profileFileSchema() {
  static const Key kSchema = section("", {profiles()});
  return kSchema;
}

const Key& publishSchema() {
  static const Key kSchema = publish();
  return kSchema;
}

}  // namespace waybill::dbt
