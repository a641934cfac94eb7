<!-- clickhouse-local has no writable access storage, so every user that a test needs is defined here. -->
<clickhouse>
  <profiles>
    <default/>
    <read_only><readonly>1</readonly></read_only>
    <read_only_with_settings><readonly>2</readonly></read_only_with_settings>
    <limited><limit>10</limit></limited>
    <read_only_limited><limit>10</limit><readonly>1</readonly></read_only_limited>
    <breaking>
      <max_result_rows>10</max_result_rows>
      <result_overflow_mode>break</result_overflow_mode>
      <max_block_size>10</max_block_size>
    </breaking>
    <filtered><additional_table_filters>{'admission.numbers': 'n &lt; 10'}</additional_table_filters></filtered>
    <cached><use_query_cache>1</use_query_cache></cached>
  </profiles>

  <users>
    <!-- The launcher's own login, which must have no password. -->
    <default><password/></default>
    <tester><password from_env="CLICKHOUSE_TEST_PASSWORD"/><access_management>1</access_management></tester>
    <awkward><password>p@:/?#%41 w</password></awkward>

    <read_only><password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>read_only</profile></read_only>
    <read_only_with_settings>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>read_only_with_settings</profile>
    </read_only_with_settings>
    <limited><password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>limited</profile></limited>
    <read_only_limited>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>read_only_limited</profile>
    </read_only_limited>
    <breaking><password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>breaking</profile></breaking>
    <filtered><password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>filtered</profile></filtered>
    <cached><password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>cached</profile></cached>

    <policed>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <databases><admission><guarded><filter>n &lt; 10</filter></guarded></admission></databases>
    </policed>
    <!-- The grants that docs/grants.md lists for streams, and a reader of mirrors who has only their names. -->
    <replicator>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <grants>
        <query>GRANT SELECT, INSERT, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, TRUNCATE, OPTIMIZE, ALTER DELETE, ALTER SETTINGS, SYSTEM TTL MERGES ON waybill_*.*</query>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS, CREATE DATABASE ON waybill.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree, TABLE ENGINE ON AggregatingMergeTree</query>
        <query>GRANT SELECT ON system.parts, SELECT ON system.mutations</query>
        <query>GRANT SELECT ON system.processes, SELECT ON system.asynchronous_inserts</query>
      </grants>
    </replicator>
    <mirror_reader>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>read_only</profile>
      <grants><query>GRANT SELECT ON mirrors.shared_*</query></grants>
    </mirror_reader>
    <least_privileged>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <grants><query>GRANT SELECT ON admission.numbers</query></grants>
    </least_privileged>
    <!-- The grants that docs/grants.md lists for loads, for the databases of tests. -->
    <publisher>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <grants>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE ON waybill_*.*</query>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS, CREATE DATABASE ON waybill.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT SELECT ON system.parts, SELECT ON system.mutations</query>
        <query>GRANT SELECT ON system.processes, SELECT ON system.asynchronous_inserts</query>
      </grants>
    </publisher>
    <!-- The grants of docs/grants.md, word for word. A test compares them. -->
    <documented_reader>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/><profile>read_only</profile>
      <grants>
        <query>GRANT SELECT ON shop.orders</query>
      </grants>
    </documented_reader>
    <documented_loader>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <grants>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE ON dwh.orders</query>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS, CREATE DATABASE ON waybill.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT SELECT ON system.parts, SELECT ON system.mutations</query>
        <query>GRANT SELECT ON system.processes, SELECT ON system.asynchronous_inserts</query>
      </grants>
    </documented_loader>
    <documented_replicator>
      <password from_env="CLICKHOUSE_TEST_PASSWORD"/>
      <grants>
        <query>GRANT SELECT, INSERT, CREATE TABLE, CREATE VIEW, DROP TABLE, DROP VIEW, TRUNCATE, OPTIMIZE, ALTER DELETE, ALTER SETTINGS, SYSTEM TTL MERGES ON analytics.*</query>
        <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE, ALTER DELETE, ALTER SETTINGS, CREATE DATABASE ON waybill.*</query>
        <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
        <query>GRANT SELECT ON system.parts, SELECT ON system.mutations</query>
        <query>GRANT SELECT ON system.processes, SELECT ON system.asynchronous_inserts</query>
      </grants>
    </documented_replicator>
  </users>
</clickhouse>
