#include "manifest/schema.h"

#include "manifest/choices.h"

namespace waybill::manifest {
namespace {

using Kind = Key::Kind;

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr uint64_t kGiB = uint64_t{1} << 30;
constexpr uint64_t kDayMillis = 86'400'000;
/// SQL Server takes time-outs as 32-bit milliseconds.
constexpr uint64_t kMaxWaitMillis = 24 * kDayMillis;
constexpr uint64_t kCenturyMillis = 36'500 * kDayMillis;

/// Declares the keys of a section. Names, choices and refused choices are separated by spaces.
class Keys {
 public:
  Keys& add(std::string_view names, Kind kind, uint64_t least = 0, uint64_t most = INT64_MAX) {
    return addEach(names, {.kind = kind, .least = least, .most = most});
  }

  Keys& choice(std::string_view name, std::string_view choices, std::string_view refused = "") {
    return addEach(
        name, {.kind = Kind::Choice, .choices = split(choices, ' '), .refusedChoices = split(refused, ' ')});
  }

  Keys& section(std::string_view name, const Keys& keys, Kind kind = Kind::Section) {
    return addEach(name, {.kind = kind, .keys = keys.keys_});
  }

  Keys& refuse(std::string_view names, std::string_view advice = "") {
    return addEach(names, {.kind = Kind::Refused, .advice = advice});
  }

  Keys& refuseUnless(std::string_view choices, std::string_view names, std::string_view advice = "") {
    return addEach(names, {.kind = Kind::Refused, .choices = split(choices, ' '), .advice = advice});
  }

  /// Marks keys that have been added.
  Keys& require(std::string_view names) {
    for (Key& key : keys_) key.required = key.required || contains(split(names, ' '), key.name);
    return *this;
  }

  Key asSection() const { return {.kind = Kind::Section, .keys = keys_}; }

 private:
  Keys& addEach(std::string_view names, Key key) {
    for (const std::string_view name : split(names, ' ')) {
      key.name = name;
      keys_.push_back(key);
    }
    return *this;
  }

  std::vector<Key> keys_;
};

constexpr std::string_view kKafkaOptions =
    "read_mode offset_storage start_from message_format envelope always_envelope group_id poll_timeout_ms "
    "max_empty_polls max_records time_window_start_ms time_window_end_ms key delivery deletes "
    "schema_registry";

Keys endpoint() {
  return Keys()
      .choice("type", "clickhouse mssql sqlserver mariadb mysql", "postgres bigquery kafka api")
      .add("url connection_id", Kind::Text)
      .choice("connection_type", "env airflow", "vault params")
      .section(
          "table",
          Keys().add("schema name", Kind::Text).refuse("database", "name the database in the connection"),
          Kind::SectionOrText)
      .refuse(
          "host port database user username password credentials connection_ref credentials_source "
          "vault_path vault_mount_point",
          "use url or connection_id")
      .refuse("topic");
}

Keys nativeTransfer() {
  const Keys wire = Keys()
                        .choice("mode", "typed_binary auto", "typed_raw source_encoded driver")
                        .choice("binary_format", "mssql_native", "rowbinary native")
                        .refuse(
                            "text_safety delimiter_profile null_policy source_native_format block_rows "
                            "block_bytes acceleration");
  const Keys chunking = Keys()
                            .choice("mode", "bounded_stream", "bounded_window")
                            .add("parallelism", Kind::Count, 1, 64)
                            .choice("checkpointing", "resumable");
  const Keys chunks = Keys()
                          .add("max_rows", Kind::Count, 1, 1'000'000)
                          .add("max_bytes max_row_bytes", Kind::Size, 1, kGiB)
                          .add("max_pending", Kind::Count, 1, 64)
                          .add("max_staging_tables", Kind::Count, 1, INT32_MAX)
                          .add("max_total_encoded_bytes stage_allocated_bytes_stop_threshold", Kind::Size, 1)
                          .refuse("encoding_parallelism import_parallelism", "use chunking.parallelism");
  const Keys execution = Keys()
                             .section("chunking", chunking)
                             .section("native_chunks", chunks)
                             .refuse("verification_backend", "use verify")
                             .refuseUnless("auto", "mode")
                             .refuse(
                                 "import_backend layout_version profile cleanup_policy resume_policy "
                                 "transport certification resource_policy");
  return Keys().section("wire", wire).section("execution", execution).refuse("snapshot");
}

Keys source() {
  const Keys query = Keys()
                         .choice("mode", "inline", "sql_file")
                         .add("sql", Kind::Text)
                         .section("execution", Keys().choice("mode", "server_side"))
                         .refuseUnless("true", "readonly")
                         .refuse("sql_file render", "write the SELECT itself under sql");
  const Keys options =
      Keys()
          .section("native_transfer", nativeTransfer())
          .section("query", query, Kind::SectionOrText)
          .add("final lock quiet", Kind::Flag)
          .add("exclude_columns", Kind::TextList)
          .refuse("columns", "list the others under exclude_columns, or select these in source.query")
          .refuse("custom_predicate source_custom_predicate portable_scope", "filter in source.query")
          .refuse("date_column date_from date_to lookback_days incremental_column",
                  "use sink.strategy.window")
          .refuse("batch_size", "use native_transfer.execution.native_chunks.max_rows")
          .refuse("parallel_workers partitioning", "use native_transfer.execution.chunking.parallelism")
          .refuse("source_timezone", "use timezone")
          .refuseUnless("whole", "batch_commit_mode")
          .refuseUnless("false", "compress_export export_to_gcs cleanup_gcs")
          .refuse(
              "resource parent_table parent_id_column parent_updated_column rate_limit_delay max_retries "
              "full_refresh_days parent_batch_size delta_size_threshold unique_key export_format "
              "incremental_strategy xmin_execution gcs_format gcs_chunk_rows gcs_file_prefix partition_by "
              "cleanup_prefix cleanup_prefix_dry_run type_fidelity source_materialization pre_sql post_sql "
              "hooks")
          .refuse(kKafkaOptions);
  return endpoint()
      .section("query", query, Kind::SectionOrText)
      .add("final lock quiet", Kind::Flag)
      .section("options", options)
      .refuse("api_type");
}

Keys strategy() {
  const Keys window = Keys()
                          .add("column start end timezone", Kind::Text)
                          .require("column")
                          .choice("anchor", "data_interval_end")
                          .add("lookback chunk_interval", Kind::Duration, 1, kCenturyMillis);
  const Keys cdc =
      Keys()
          .choice("backend", "cdc change-tracking binlog mssql_cdc mssql_change_tracking", "postgres_logical")
          .add("capture_instance state_schema state_table", Kind::Text)
          .add("batch_rows", Kind::Count, 1, INT32_MAX)
          .add("poll_interval", Kind::Duration, 0, kDayMillis)
          .choice("delete_policy", "apply", "ignore soft_delete")
          .refuse("operation_column", "waybill reads the changes from the source's own log");
  return Keys()
      .section("cdc", cdc)
      .add("unique_key", Kind::CommaList)
      .choice("mode", "full_refresh partition_replace cdc_apply cdc_log",
              "incremental_append incremental_merge replace snapshot_diff scd2 backfill")
      .choice("atomicity", "target_atomic", "after_target")
      .section("window", window)
      .refuse("partition custom_predicate", "use sink.strategy.window")
      .refuseUnless("false", "only_new_rows allow_non_recommended_policy")
      .refuseUnless("truncate_insert", "overwrite_type")
      .refuse("merge_policy duplicate_policy mutations_sync diff scd2 backfill");
}

Keys tableDesign(Keys keys) {
  return keys.add("order_by", Kind::CommaList).add("partition_by engine", Kind::Text);
}

Keys sink() {
  constexpr std::string_view kCreateIt = "create the target table yourself";
  const Keys clickHouse = tableDesign({}).refuse(
      "cluster ddl_scope access_table table_settings settings ttl nullability low_cardinality", kCreateIt);
  const Keys storage = Keys()
                           .section("clickhouse", clickHouse)
                           .add("mssql mariadb mysql postgres bigquery kafka", Kind::Ignored);
  const Keys targetType =
      Keys().add("mssql clickhouse mariadb mysql", Kind::Text).add("postgres bigquery kafka", Kind::Ignored);
  const Keys design = Keys()
                          .section("columns", Keys().section("target_type", targetType), Kind::SectionMap)
                          .refuseUnless("true", "enabled apply_runtime")
                          .refuseUnless("auto explicit", "mode")
                          .section("storage", storage)
                          .refuse("apply reconciliation migration partitioning indexes", kCreateIt);
  constexpr std::string_view kNoLineage = "waybill adds no columns to a table";
  const Keys options =
      Keys()
          .section("physical_design", design)
          .add("exclusive_writer", Kind::Flag)
          .add("table_description table_labels log_sample_rows", Kind::Ignored)
          .refuseUnless("false", "lineage include_technical_columns", kNoLineage)
          .refuseUnless("forbidden", "technical_columns", kNoLineage)
          .refuseUnless("false",
                        "schema_evolution with_dedup apply_table_metadata durable_quality_replay dlq "
                        "type_inference schema_identity schema_impact")
          .refuse("schema_contract type_fidelity", "set types under columns")
          .refuse(
              "external_artifact_store_path dedup_expression dedup_target soft_delete load_governance "
              "normalization data_product bulk clickhouse_bulk pre_sql post_sql hooks")
          .refuse(kKafkaOptions);
  return tableDesign(endpoint())
      .add("string_length", Kind::Count, 1, INT32_MAX)
      .add("exclusive_writer", Kind::Flag)
      .section("strategy", strategy())
      .section("options", options)
      .refuse("staging", "waybill keeps its stages on the target's server");
}

Keys valueRules() {
  return Keys()
      .choice("rounding", kRoundingWords)
      .add("pad", Kind::Flag)
      .choice("offsets", kOffsetsWords)
      .choice("zero_dates", kZeroDatesWords)
      .choice("empty_strings", kEmptyStringsWords);
}

Keys column() {
  return valueRules()
      .add("exclude", Kind::Flag)
      .add("rename type", Kind::Text)
      .choice("as", "text json")
      .add("length", Kind::Count, 1, INT32_MAX);
}

Keys quality() {
  const Keys gate =
      Keys()
          .add("id column sql", Kind::Text)
          .choice("type",
                  "min_rows row_count_reconciliation typed_hash_reconciliation not_null unique "
                  "accepted_values freshness custom_sql")
          .choice("severity", "error warning")
          .choice("side", "target source")
          .choice("mode", "full sample")
          .add("threshold", Kind::Count)
          .section("tolerance", Keys().choice("mode", "absolute pct").add("value", Kind::Number))
          .add("columns values", Kind::TextList)
          .add("max_age", Kind::Duration, 1, kCenturyMillis)
          .add("description", Kind::Ignored)
          .require("type");
  return Keys()
      .section("gates", gate, Kind::SectionList)
      .refuseUnless("fail", "mode", "set severity on each gate")
      .refuse("checks acceptance", "use quality.gates");
}

Keys manifest() {
  return Keys()
      .add("name timezone", Kind::Text)
      .section("source", source())
      .section("sink", sink())
      .require("name source sink")
      .section("columns", column(), Kind::SectionMap)
      .section("column_defaults", valueRules())
      .section("quality", quality())
      .choice("verify", "content count")
      .add("memory_limit", Kind::Size, kMiB)
      .add("lock_timeout", Kind::Duration, 0, kMaxWaitMillis)
      .add("resume_max_age", Kind::Duration, 0, kCenturyMillis)
      .add("lease", Kind::Duration, 100, kMaxWaitMillis)
      .add("description meta metadata $schema", Kind::Ignored)
      .refuse("defaults vars naming", "it belongs at the top of a batch manifest, with kind: dpone.batch.v1")
      .refuse("authoring convention conventions registry registries validation")
      .refuse("depends_on task_group gitops", "schedule jobs in Airflow")
      .refuse("state", "waybill keeps its journal on the target's server")
      .refuse("transforms", "transform in source.query")
      .refuse("schema_contract", "set types under columns")
      .refuseUnless("false", "reconciliation")
      .refuse("runtime bigquery_proxy tech_schema observability performance certification");
}

Keys batchLevel() {
  const Keys naming =
      Keys()
          .add("sink_dataset sink_table process_name", Kind::Text)
          .add("task_group description sink_table_description table_description labels", Kind::Ignored);
  return Keys().add("vars", Kind::Map).section("naming", naming);
}

Keys batch() {
  const Keys table =
      batchLevel()
          .add("table id", Kind::Text)
          .add("overrides", Kind::ManifestPart)
          .require("table")
          .refuse("depends_on", "tables follow their foreign keys; schedule anything else in Airflow");
  const Keys schema = batchLevel()
                          .add("defaults", Kind::ManifestPart)
                          .section("tables", table, Kind::NameOrSectionList)
                          .require("tables");
  return batchLevel()
      .choice("kind", "dpone.batch.v1", "dpone.flow.v1")
      .add("defaults", Kind::ManifestPart)
      .add("quality", Kind::Map)
      .section("schemas", schema, Kind::SectionMap)
      .require("kind schemas")
      .add("memory_limit resume_max_age", Kind::Text)
      .add("description meta metadata authoring $schema", Kind::Ignored)
      .refuse("name source sink columns column_defaults timezone verify lock_timeout lease",
              "put it under defaults")
      .refuse("convention conventions registry registries", "write what it stands for under vars and naming")
      .refuse("gitops validation runtime observability performance certification schema_contract");
}

}  // namespace

const Key& manifestSchema() {
  static const Key kSchema = manifest().asSection();
  return kSchema;
}

const Key& batchSchema() {
  static const Key kSchema = batch().asSection();
  return kSchema;
}

}  // namespace waybill::manifest
