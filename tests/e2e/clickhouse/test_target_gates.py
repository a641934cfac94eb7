"""Quality gates count their faults over all stages of a ClickHouse target."""

import pytest

from tests.e2e.clickhouse.copies import Copies
from tests.e2e.support.jobs import Keys, chunking

COLUMNS = [
    ("Nullable(String)", ["'paid'", "'PAID'", "'paid '", "NULL", r"'it\'s, \\'", "'paid'"]),
    ("Nullable(Int8)", ["1", "NULL", "NULL", "2", "3", "1"]),
    ("Enum8('a' = 1, 'b' = 2)", ["'a'", "'b'"]),
    ("Decimal(9, 2)", ["1.5", "2"]),
    ("Date", ["'1970-01-01'", "'2026-09-10'"]),
    ("DateTime64(3, 'UTC')", ["'2026-09-10 08:30:00'", "'2026-09-10 08:30:00.001'"]),
    ("Bool", ["true", "false"]),
    ("FixedString(3)", ["'a'", "'abc'"]),
    ("UUID", ["'00112233-4455-6677-8899-aabbccddeeff'", "'00000000-0000-0000-0000-000000000000'"]),
]


def accepts(column: str, *values: object) -> Keys:
    return {"type": "accepted_values", "column": column, "values": values}


FAULTS = [
    ({"type": "not_null", "column": "id"}, 0),
    ({"type": "not_null", "columns": ["c0", "c1"]}, 3),
    ({"type": "unique", "column": "id"}, 0),
    ({"type": "unique", "column": "c1"}, 1),
    ({"type": "unique", "columns": ["c2", "c3"]}, 2),
    (accepts("c0", "paid", "it's, \\"), 2),
    (accepts("c1", "1.0", 2), 1),
    (accepts("c2", "a", "unknown"), 3),
    (accepts("c3", "1.50"), 3),
    (accepts("c4", "1960-01-01", "2026-09-10"), 3),
    (accepts("c5", "2026-09-10 08:30:00"), 3),
    (accepts("c6", "TRUE"), 3),
    (accepts("c7", "a"), 3),
    (accepts("c8", "00112233-4455-6677-8899-AABBCCDDEEFF"), 3),
]


@pytest.mark.parametrize("slack", [0, -1])
def test_each_gate_counts_exactly(copies: Copies, slack: int) -> None:
    copies.fill(COLUMNS)
    gates = [
        {**gate, "id": f"gate_{i}_", "threshold": faults + slack}
        for i, (gate, faults) in enumerate(FAULTS)
        if faults + slack >= 0
    ]
    result = copies.jobs.run(source=chunking(1, {"max_rows": 1}), quality={"gates": gates}, expect=-slack)
    failed = [gate["id"] for gate in gates if gate["id"] in result.stderr]
    assert failed == ([gate["id"] for gate in gates] if slack else [])
    assert copies.target.tables() == ([] if slack else ["t"])
