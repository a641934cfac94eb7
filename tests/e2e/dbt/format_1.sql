-- What a release that writes the refresh's format 1 leaves behind. Every later release must open it, so never
-- change this file: add another for a new format. Batches are separated by blank lines.
-- The keys and the contract's hash are XXH3-128 of `[dbo].[orders]`, of `5:dailynight`, and of the contract's
-- names as src/refresh/model_tables.cpp joins them.
CREATE SCHEMA waybill

CREATE TABLE waybill.dbt_heads (
  format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, updated_at datetime2(6) NOT NULL,
  relation_key nvarchar(32) NOT NULL, relation_schema nvarchar(128) NOT NULL,
  relation_table nvarchar(128) NOT NULL,
  model nvarchar(1000) NOT NULL, contract_hash nvarchar(32) NOT NULL, relation_id bigint NOT NULL,
  target_schema nvarchar(400) NOT NULL, target_table nvarchar(400) NOT NULL, generation nvarchar(36) NOT NULL,
  generation_mark nvarchar(200) NOT NULL, row_count bigint NOT NULL, last_day nvarchar(10) NULL,
  baseline_rows bigint NOT NULL, baseline_digest nvarchar(32) NOT NULL, PRIMARY KEY (relation_key))

CREATE TABLE waybill.dbt_attempts (
  format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, updated_at datetime2(6) NOT NULL,
  relation_key nvarchar(32) NOT NULL, relation_schema nvarchar(128) NOT NULL,
  relation_table nvarchar(128) NOT NULL,
  event_day nvarchar(10) NOT NULL, attempt_key nvarchar(32) NOT NULL, model nvarchar(1000) NOT NULL,
  model_hash nvarchar(32) NOT NULL, run_key nvarchar(32) NOT NULL, revision bigint NOT NULL,
  step bigint NOT NULL, state nvarchar(30) NOT NULL, outcome nvarchar(30) NOT NULL, is_open bigint NOT NULL,
  has_images bigint NOT NULL, is_restored bigint NOT NULL, row_count bigint NOT NULL,
  inserted_rows bigint NOT NULL, updated_rows bigint NOT NULL, seal nvarchar(32) NULL,
  old_generation nvarchar(36) NULL, new_generation nvarchar(36) NULL, error nvarchar(max) NULL,
  PRIMARY KEY (relation_key, event_day, attempt_key))

CREATE TABLE waybill.dbt_checkpoints (
  format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, updated_at datetime2(6) NOT NULL,
  relation_key nvarchar(32) NOT NULL, relation_schema nvarchar(128) NOT NULL,
  relation_table nvarchar(128) NOT NULL,
  event_day nvarchar(10) NOT NULL, revision bigint NOT NULL, attempt_key nvarchar(32) NULL,
  PRIMARY KEY (relation_key, event_day))

CREATE TABLE waybill.dbt_summaries (
  format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, updated_at datetime2(6) NOT NULL,
  run_key nvarchar(32) NOT NULL, event_day nvarchar(10) NOT NULL, workflow nvarchar(400) NOT NULL,
  run_id nvarchar(250) NOT NULL, command_hash nvarchar(32) NULL, state nvarchar(30) NOT NULL,
  error nvarchar(max) NULL, PRIMARY KEY (run_key, event_day))

CREATE TABLE waybill.dbt_deletions (
  format_version bigint NOT NULL, created_at datetime2(6) NOT NULL, updated_at datetime2(6) NOT NULL,
  relation_key nvarchar(32) NOT NULL, relation_schema nvarchar(128) NOT NULL,
  relation_table nvarchar(128) NOT NULL,
  id nvarchar(36) NOT NULL, kind nvarchar(20) NOT NULL, is_done bigint NOT NULL,
  PRIMARY KEY (relation_key, id))

CREATE TABLE waybill.before_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa (
  day date NOT NULL, id int NOT NULL, note nvarchar(20) NULL, amount int NOT NULL)

CREATE TABLE waybill.after_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa (
  day date NOT NULL, id int NOT NULL, note nvarchar(20) NULL, amount int NOT NULL)

INSERT INTO waybill.dbt_heads VALUES (
  1, '2026-03-02 01:00:00', '2026-03-02 01:00:05', '0526851b531e6938248aa980505e2857', 'dbo', 'orders',
  'model.shop.orders', '6d35c29dfb39fce91c87cfe053a0d999', 1, 'marts', 'orders',
  '11111111-1111-4111-8111-111111111111', 'of another server', 0, '2026-03-01', 0,
  '00000000000000000000000000000000')

INSERT INTO waybill.dbt_attempts VALUES (
  1, '2026-03-02 01:00:00', '2026-03-02 01:00:05', '0526851b531e6938248aa980505e2857', 'dbo', 'orders',
  '2026-03-01', 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', 'model.shop.orders', 'bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb',
  '4b4570463e61bbde84b2efb59b1535bf', 7, 4, 'COMPLETE', 'COMMITTED_WITH_IMAGES', 0, 1, 0, 0, 0, 0,
  '00000000000000000000000000000000', '11111111-1111-4111-8111-111111111111',
  '11111111-1111-4111-8111-111111111111', NULL)

INSERT INTO waybill.dbt_checkpoints VALUES (
  1, '2026-03-02 01:00:00', '2026-03-02 01:00:05', '0526851b531e6938248aa980505e2857', 'dbo', 'orders',
  '2026-03-01', 7, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa')

INSERT INTO waybill.dbt_summaries VALUES (
  1, '2026-03-02 01:00:00', '2026-03-02 01:00:05', '4b4570463e61bbde84b2efb59b1535bf', '2026-03-01', 'daily', 'night',
  NULL, 'COMPLETE', NULL)
