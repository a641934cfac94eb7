# Three SQL Server tables into ClickHouse, side by side.
#   waybill run batch.yaml --interval-start 2026-09-09 --interval-end 2026-09-10
#   waybill run batch.yaml --selector sales.Customers
#   waybill run batch.yaml --selector orders --interval-start 2026-01-01 --interval-end 2026-09-01 --step P1M
kind: dpone.batch.v1
memory_limit: 2GiB
vars:
  layer: raw
naming:
  sink_dataset: '{{ layer }}'
  sink_table: '{{ src_schema }}__{{ src_table | dpone_snake }}'
defaults:
  source:
    url: ${MSSQL_URL}
  sink:
    url: ${CLICKHOUSE_URL}
quality:
  gates:
    - {type: min_rows, threshold: 1}
schemas:
  sales:
    tables:
      - Customers
      - Products
      - table: Orders
        id: orders
        overrides:
          sink:
            partition_by: toYYYYMM(OrderedAt)
            strategy:
              mode: partition_replace
              window: {column: OrderedAt}
