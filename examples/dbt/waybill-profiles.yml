profiles:
  mart:
    event_times: UTC
    source:
      url: ${MSSQL}
    sink:
      url: ${CLICKHOUSE}
    budgets:
      rows: 10_000_000
      shadow_bytes: 10GiB
      time: 30m
    retention:
      generations: 1h
      images: 7d
