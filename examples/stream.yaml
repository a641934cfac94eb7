# Keeps mirrors of two MariaDB tables in ClickHouse: `waybill run stream.yaml --follow`.
kind: dpone.batch.v1
naming:
  sink_dataset: analytics
  sink_table: '{{ src_table }}'
defaults:
  source:
    url: ${MARIADB_URL}
  sink:
    url: ${CLICKHOUSE_URL}
    strategy:
      mode: cdc_apply
      cdc:
        poll_interval: 250ms
schemas:
  shop:
    tables:
      - orders
      - table: customers
        overrides:
          columns:
            password_hash: {exclude: true}
