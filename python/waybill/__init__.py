"""Moves tables and change streams between ClickHouse, SQL Server and MariaDB, by running `waybill`.

    import waybill

    result = waybill.copy("MSSQL_URL", "dbo.orders", "CLICKHOUSE_URL", replace=True)
    print(result.rows, result.receipts[0].digest)

Progress goes to the logger `waybill`. The Airflow operators are in `waybill.airflow`.
"""

from waybill.commands import (
    compare,
    copy,
    list_copy,
    list_run,
    plan,
    plan_copy,
    quote,
    refresh,
    replicate,
    run,
)
from waybill.errors import (
    BlockedError,
    CrashError,
    FailedError,
    InterruptError,
    LockTimeoutError,
    TransientError,
    UnfitValueError,
    UsageError,
    WaybillError,
)
from waybill.results import (
    Comparison,
    ListedLoad,
    LoadResult,
    ModelRefresh,
    Plan,
    Receipt,
    RefreshResult,
    Stream,
    StreamResult,
    TableComparison,
    TableLoad,
    TablePlan,
    Window,
)

__all__ = [
    "BlockedError",
    "Comparison",
    "CrashError",
    "FailedError",
    "InterruptError",
    "ListedLoad",
    "LoadResult",
    "LockTimeoutError",
    "ModelRefresh",
    "Plan",
    "Receipt",
    "RefreshResult",
    "Stream",
    "StreamResult",
    "TableComparison",
    "TableLoad",
    "TablePlan",
    "TransientError",
    "UnfitValueError",
    "UsageError",
    "WaybillError",
    "Window",
    "compare",
    "copy",
    "list_copy",
    "list_run",
    "plan",
    "plan_copy",
    "quote",
    "refresh",
    "replicate",
    "run",
]
