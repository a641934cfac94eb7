name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

models:
  shop:
    +materialized: incremental
    +on_schema_change: fail
    +contract: {enforced: true}
    +meta:
      dpone:
        publish: {enabled: true, profile: mart, workflow: sales}
