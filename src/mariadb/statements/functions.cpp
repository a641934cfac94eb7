#include "mariadb/statements/functions.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <unordered_map>

namespace waybill::mariadb {
namespace {

constexpr std::string_view kKeywords =
    "against all and any as between binary by case char character columns datetime dec decimal distinct "
    "distinctrow div double else escape except exists float from group having ignore in index int integer "
    "intersect interval is join key like limit lines nchar not numeric on or over partition regexp "
    "returning rlike row select set some straight_join then union update using value values varbinary "
    "varchar when where window xor";

constexpr std::string_view kRepeatable =
    "abs acos add_months adddate addtime ascii asin atan atan2 bin bit_count bit_length cast ceil ceiling "
    "char_length character_length charset chr coalesce coercibility collation column_add column_check "
    "column_create column_delete column_exists column_get column_json column_list concat concat_ws conv "
    "convert cos cot crc32 crc32c curdate current_date current_time current_timestamp curtime "
    "date date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear default degrees "
    "elt exp export_set extract extractvalue field find_in_set floor format from_base64 from_days "
    "from_unixtime geometrycollection geomfromtext geomfromwkb get_format greatest hex hour if ifnull "
    "inet6_aton inet6_ntoa inet_aton inet_ntoa insert instr is_ipv4 is_ipv4_compat is_ipv4_mapped is_ipv6 "
    "isnull json_array json_array_append json_array_insert json_compact json_contains json_contains_path "
    "json_depth json_detailed json_equals json_exists json_extract json_insert json_keys json_length "
    "json_loose json_merge json_merge_patch json_merge_preserve json_normalize json_object json_overlaps "
    "json_pretty json_query json_quote json_remove json_replace json_search json_set json_type json_unquote "
    "json_valid json_value last_day last_insert_id lcase least left length lengthb linestring ln localtime "
    "localtimestamp locate log log10 log2 lower lpad ltrim make_set makedate maketime md5 microsecond mid "
    "minute mod month monthname multilinestring multipoint multipolygon name_const natural_sort_key now "
    "nullif nvl nvl2 oct octet_length ord period_add period_diff pi point polygon position pow power "
    "quarter quote radians regexp_instr regexp_replace regexp_substr repeat replace reverse right round "
    "rpad rtrim sec_to_time second sformat sha sha1 sha2 sign sin soundex space sqrt st_asbinary st_astext "
    "st_contains st_distance st_geometryfromtext st_geomfromgeojson st_geomfromtext st_geomfromwkb "
    "st_intersects st_pointfromtext st_srid st_within st_x st_y str_to_date strcmp subdate substr substring "
    "substring_index subtime tan time time_format time_to_sec timediff timestamp timestampadd timestampdiff "
    "to_base64 to_char to_days to_seconds trim truncate ucase uncompress uncompressed_length unhex "
    "unix_timestamp updatexml upper utc_date utc_time utc_timestamp week weekday weekofyear weight_string "
    "year yearweek";

constexpr std::string_view kUnsafe =
    "aes_decrypt aes_encrypt benchmark binlog_gtid_pos bit_and bit_or bit_xor compress cume_dist "
    "convert_tz current_role current_user decode dense_rank des_decrypt des_encrypt encode encrypt "
    "first_value "
    "found_rows get_lock group_concat is_free_lock is_used_lock json_arrayagg json_objectagg json_table lag "
    "last_value lastval lead load_file master_gtid_wait master_pos_wait match median nextval nth_value "
    "ntile old_password password percent_rank percentile_cont percentile_disc random_bytes rank "
    "release_all_locks release_lock row_count row_number rownum session_user setval sleep std stddev "
    "stddev_pop stddev_samp sys_guid sysdate system_user user uuid uuid_short var_pop var_samp variance "
    "version";

/// With a space before the parenthesis, these name a stored function.
constexpr std::string_view kNeverSpaced =
    "adddate bit_and bit_or bit_xor cast count cume_dist curdate curtime date_add date_sub dense_rank "
    "extract first_value group_concat json_arrayagg json_objectagg lag lead max median mid min now "
    "nth_value ntile percent_rank percentile_cont percentile_disc position rank session_user std stddev "
    "stddev_pop stddev_samp subdate substr substring sum system_user trim var_pop var_samp variance";

using Calls = std::unordered_map<std::string_view, Call>;

Calls listCalls(bool isSpaced) {
  Calls calls;
  const auto add = [&](std::string_view words, Call call) {
    for (size_t at = 0; at < words.size();) {
      const size_t end = std::min(words.find(' ', at), words.size());
      calls[words.substr(at, end - at)] = call;
      at = end + 1;
    }
  };
  add(kKeywords, Call::Repeatable);
  add(kRepeatable, Call::Repeatable);
  add(kUnsafe, Call::Unsafe);
  add("avg count max min sum", Call::Aggregate);
  add("rand", Call::Random);
  add("connection_id", Call::Connection);
  add("database schema", Call::Database);
  if (isSpaced) add(kNeverSpaced, Call::Routine);
  return calls;
}

}  // namespace

Call classifyCall(std::string_view word, bool isSpaced) {
  static const Calls kCalls[] = {listCalls(false), listCalls(true)};
  const Calls& calls = kCalls[isSpaced ? 1 : 0];
  std::string lower(word);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  const auto found = calls.find(lower);
  return found == calls.end() ? Call::Routine : found->second;
}

}  // namespace waybill::mariadb
