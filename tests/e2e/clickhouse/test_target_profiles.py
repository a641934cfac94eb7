"""The settings of the target's user do not change what a load does."""

from urllib.parse import urlencode

import pytest

from tests.e2e.clickhouse.copies import Copies, bytes_of, types_of
from tests.e2e.support.jobs import assert_says, chunking

HOSTILE = {
    "inserts": {
        "async_insert": 1,
        "wait_for_async_insert": 0,
        "insert_deduplication_token": "same",
        "deduplicate_insert": "enable",
        "max_insert_block_size": 1,
        "use_strict_insert_block_limits": 1,
        "max_partitions_per_insert_block": 1,
        "input_format_native_decode_types_in_binary_format": 1,
        "data_type_default_nullable": 1,
        "session_timezone": "Asia/Tokyo",
    },
    "answers": {
        "limit": 1,
        "offset": 1,
        "max_result_rows": 1,
        "result_overflow_mode": "break",
        "use_query_cache": 1,
        "force_primary_key": 1,
        "empty_result_for_aggregation_by_empty_set": 1,
        "aggregate_functions_null_for_empty": 1,
        "format_tsv_null_representation": "0",
        "output_format_tsv_crlf_end_of_line": 1,
        "date_time_output_format": "unix_timestamp",
        "output_format_json_quote_64bit_integers": 1,
        "short_circuit_function_evaluation": "disable",
    },
    "compression": {"enable_http_compression": 1},
    "old analyzer": {"enable_analyzer": 0},
}
ROWS = (
    "SELECT toUInt8(intDiv(number, 20)) AS id, toDateTime('2026-09-10 23:00:00', 'UTC') AS at,"
    " CAST(NULL, 'Nullable(String)') AS note, [toInt64(id)] AS list FROM numbers(40)"
)


@pytest.mark.parametrize("settings", HOSTILE.values(), ids=HOSTILE)
@pytest.mark.parametrize("linked", [True, False], ids=["linked", "copied"])
def test_equal_chunks_all_arrive(copies: Copies, settings: dict[str, object], linked: bool) -> None:
    copies.select(f"SELECT * EXCEPT list FROM ({ROWS})" if linked else ROWS)
    url = f"{copies.target.url}?{urlencode({f'setting.{name}': value for name, value in settings.items()})}"
    sink = {"url": url} if linked else {"url": url, "partition_by": "id"}
    gates = [
        {"type": "not_null", "column": "id"},
        {"type": "accepted_values", "column": "id", "values": [0, 1]},
    ]
    for _ in ("into a new table", "into the table that exists"):
        copies.jobs.run(source=chunking(1, {"max_rows": 10}), sink=sink, quality={"gates": gates})
        assert types_of(copies.target) == types_of(copies.source)
        assert bytes_of(copies.target) == bytes_of(copies.source)


@pytest.mark.parametrize(
    ("user", "says"),
    [
        ("read_only", "readonly = 1"),
        ("read_only_with_settings", "readonly = 2"),
        ("filtered", "additional_table_filters"),
    ],
)
def test_users_who_cannot_load_exactly_are_refused(copies: Copies, user: str, says: str) -> None:
    copies.select(ROWS)
    sink = {"url": copies.target.url_as(user), "table": f"{copies.target.database}.t"}
    assert_says(copies.jobs.run(sink=sink, expect=2).stderr, user, says)
    assert copies.target.tables() == []
