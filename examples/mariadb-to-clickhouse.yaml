# Replaces a ClickHouse table with a MariaDB one. The design applies only if the table has to be created.
name: orders
source:
  url: ${MARIADB_URL}
  table: shop.orders
sink:
  url: ${CLICKHOUSE_URL}
  order_by: [customer_id, id]
  partition_by: toYYYYMM(created_at)
column_defaults:
  zero_dates: null
columns:
  legacy_date: {as: text}
