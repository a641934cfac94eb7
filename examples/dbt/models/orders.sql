select
    order_id,
    ordered_at,
    shop_id,
    status,
    cast(quantity * unit_price as decimal(18, 2)) as amount
from {{ source('erp', 'raw_orders') }}
