kind: dpone.batch.v1
defaults:
  source: {connection_id: shop, type: clickhouse}
  sink: {connection_id: warehouse, type: mssql}
schemas:
  shop:
    tables:
      - table: stamp
        overrides:
          source: {query: "SELECT '{{ dag_run_id }} {{ ds }}' AS run"}
      - table: events
        overrides:
          source: {query: SELECT * FROM events}
          sink:
            strategy:
              mode: partition_replace
              window: {column: at, anchor: data_interval_end, lookback: P7D}
