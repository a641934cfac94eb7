version: 2

sources:
  - name: erp
    schema: dbo
    tables:
      - name: raw_orders

models:
  - name: orders
    config:
      unique_key: [order_id, ordered_at]
    columns:
      - {name: order_id, data_type: bigint, constraints: [type: not_null]}
      - {name: ordered_at, data_type: datetime2(6), constraints: [type: not_null]}
      - {name: shop_id, data_type: int}
      - {name: status, data_type: nvarchar(20)}
      - {name: amount, data_type: "decimal(18,2)"}

  - name: daily_sales
    config:
      unique_key: [shop_id, sold_on]
    columns:
      - {name: shop_id, data_type: int, constraints: [type: not_null]}
      - {name: sold_on, data_type: date, constraints: [type: not_null]}
      - {name: orders, data_type: int}
      - {name: revenue, data_type: "decimal(18,2)"}
