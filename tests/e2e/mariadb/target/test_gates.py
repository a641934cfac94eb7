"""Quality gates on a MariaDB target."""

import pytest

from tests.e2e.mariadb.target.tables import NEW, OLD, create, outcome
from tests.e2e.support.jobs import assert_says, chunking

LONG = "x" * 2000
COLUMNS = "s varchar(9) CHARACTER SET latin1, big text, d decimal(5,2), f float, day date, y year, b bit(1)"
ROWS = [
    ("paid", LONG + "a", "1.50", 0.1, "2026-09-01", 2026, 1),
    ("PAID", LONG + "b", "1.50", 0.1, "2026-09-01", 2026, 1),
    ("paid ", LONG + "b", "2.00", 0.5, "2026-09-02", 2027, 0),
    (None, None, None, None, None, None, None),
    ("é", None, None, None, None, None, None),
]
FAULTS = [
    ({"type": "not_null", "columns": ["s", "d"]}, 2),
    ({"type": "unique", "column": "s"}, 1),
    ({"type": "unique", "column": "big"}, 1),
    ({"type": "unique", "columns": ["big", "d"]}, 0),
    ({"type": "accepted_values", "column": "s", "values": ["paid", "é"]}, 2),
    ({"type": "accepted_values", "column": "d", "values": ["1.5"]}, 1),
    ({"type": "accepted_values", "column": "f", "values": ["0.1"]}, 1),
    ({"type": "accepted_values", "column": "day", "values": ["2026-09-02", "never"]}, 2),
    ({"type": "accepted_values", "column": "y", "values": ["26", "2027"]}, 2),
    ({"type": "accepted_values", "column": "b", "values": ["true"]}, 1),
]


def test_gates_count_over_all_stages(loads, mariadb):
    create(mariadb, ROWS, COLUMNS)
    gates = [{"id": f"g{i}", "threshold": 9, **gate} for i, (gate, _) in enumerate(FAULTS)]
    source = chunking(2, {"max_rows": 1})
    report = loads.run("--format", "json", source=source, quality={"gates": gates}).json
    findings = [gate["finding"].split(": ")[1] for gate in report["waybill"]["gates"]]
    assert findings == [f"{faults}, allowed" for _, faults in FAULTS]


@pytest.mark.parametrize("exists", [True, False])
def test_custom_sql_sees_the_table_as_it_would_be_published(loads, mariadb, mariadb_target, exists):
    create(mariadb, NEW)
    if exists:
        create(mariadb_target, OLD)
    sql = f"WITH a AS (SELECT n FROM t) SELECT COUNT(*) FROM a JOIN {mariadb_target.database}.t USING (n);"
    gate = {"type": "custom_sql", "sql": sql}
    assert_says(loads.run(expect=1, quality={"gates": [gate]}).stderr, "faults: 3")
    assert (outcome(mariadb_target), mariadb_target.leftovers()) == ((OLD if exists else None, 0), [])
    loads.run(quality={"gates": [{**gate, "threshold": 3}]})
    assert outcome(mariadb_target) == (NEW, 1)
