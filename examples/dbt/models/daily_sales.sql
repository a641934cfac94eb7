select
    shop_id,
    cast(ordered_at as date) as sold_on,
    count(*) as orders,
    cast(sum(amount) as decimal(18, 2)) as revenue
from {{ ref('orders') }}
where status <> N'cancelled'
group by shop_id, cast(ordered_at as date)
