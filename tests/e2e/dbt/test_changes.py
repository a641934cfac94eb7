"""Every change of a value is a change, and no value is altered on its way into the contract's type."""

from tests.e2e.dbt.shop import DAY_1, Shop
from tests.e2e.support.dbt import Model
from tests.e2e.support.sql_server import Flavour

# A type, a value, and others that SQL Server's `=` or a lazy comparison would take for it.
LOOKALIKES = [
    ("varchar(10)", "'abc'", ["'ABC'", "'abc '", "NULL"]),
    ("varchar(max)", "''", ["' '", "NULL"]),
    ("nvarchar(10)", "N'ж'", ["N'Ж'", "N'ж '", "N'я'"]),
    ("nvarchar(max)", f"N'{'x' * 4100}a'", [f"N'{'x' * 4100}A'"]),
    ("nchar(3)", "N'a😀'", ["N'a😁'", "N'A😀'"]),
    ("varbinary(4)", "0x01", ["0x0100", "NULL"]),
    ("varbinary(max)", "0x", ["0x00"]),
    ("float", "1e0", ["1.0000000000000002e0"]),
    ("decimal(38,10)", "1", ["1.0000000001"]),
    ("bit", "NULL", ["0"]),
    ("datetime2(6)", "'2026-01-01'", ["'2026-01-01 00:00:00.000001'"]),
    ("uniqueidentifier", "NULL", ["'00000000-0000-0000-0000-000000000000'"]),
]

# What the model gives, the contract's type, and whether that holds it.
CONVERSIONS = [
    ("CAST(1.25 AS decimal(5,2))", "decimal(5,1)", False),
    ("CAST(1.5 AS float)", "int", False),
    ("CAST(N'ж' AS nvarchar(5))", "varchar(5)", False),
    ("CAST('2026-01-01 00:00:01' AS datetime2(3))", "date", False),
    ("CAST(0x010203 AS varbinary(5))", "varbinary(2)", False),
    ("CAST(1.20 AS decimal(5,2))", "decimal(5,1)", True),
    ("CAST(7 AS tinyint)", "bigint", True),
    ("CAST('ab' AS varchar(9))", "nchar(4)", True),
    ("CAST('2026-01-01' AS datetime2(3))", "date", True),
]


def test_lookalike_values_are_changes(shop: Shop) -> None:
    types = {f"c{at}": type for at, (type, _, _) in enumerate(LOOKALIKES)}
    changes = [(f"c{at}", other) for at, (_, _, others) in enumerate(LOOKALIKES) for other in others]
    first = ", ".join(f"CAST({value} AS {type})" for type, value, _ in LOOKALIKES)
    columns = ", ".join(f"{name} {type} NULL" for name, type in types.items())
    shop.mssql.execute(f"CREATE TABLE raw (day date NOT NULL, id int NOT NULL, {columns})")
    # The last row stays as it is.
    shop.mssql.execute(
        *(f"INSERT INTO raw SELECT '{DAY_1}', {id}, {first}" for id in range(len(changes) + 1))
    )
    shop.write(
        [Model("typed", "select * from dbo.raw", {"day": "date", "id": "int", **types}, ["day", "id"])]
    )
    shop.begin()

    shop.mssql.execute(
        *(f"UPDATE raw SET {name} = {other} WHERE id = {id}" for id, (name, other) in enumerate(changes))
    )
    assert shop.refresh(DAY_1)["updated_rows"] == len(changes)
    assert shop.merged("typed") == shop.merged("raw")
    assert [row[:7] for row in shop.published("typed")] == [row[:7] for row in shop.merged("raw")]


def test_the_contract_neither_rounds_nor_cuts(shop: Shop) -> None:
    types = {f"c{at}": type for at, (_, type, _) in enumerate(CONVERSIONS)}

    def write_model(misfit: int | None) -> None:
        values = [
            f"{value if fits or at == misfit else f'CAST(NULL AS {type})'} AS c{at}"
            for at, (value, type, fits) in enumerate(CONVERSIONS)
        ]
        sql = f"select day, {', '.join(values)} from dbo.sales where id = 1"
        shop.write([Model("typed", sql, {"day": "date", **types}, ["day"])])

    write_model(None)
    shop.begin()
    (row,) = shop.merged("typed")
    assert [str(value) for value in row[6:]] == ["1.2", "7", "ab  ", "2026-01-01"]
    for at, (_, type, fits) in enumerate(CONVERSIONS):
        # Babelfish keeps any character in a varchar.
        if not fits and (type, shop.mssql.flavour) != ("varchar(5)", Flavour.BABELFISH):
            write_model(at)
            assert f"a value of c{at} that {type}" in shop.refresh(DAY_1, expect=1)["message"]
    assert shop.merged("typed") == [row]
