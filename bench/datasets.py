"""The benchmarks' tables. Every value is a function of its row number, so runs are comparable."""

from dataclasses import dataclass, replace

MARIADB_TYPES = {
    "float": "double",
    "nvarchar(40)": "varchar(40)",
    "nvarchar(max)": "mediumtext",
    "datetime2(6)": "datetime(6)",
}


@dataclass(frozen=True)
class Column:
    name: str
    expression: str  # In ClickHouse, over `number`.
    mssql_type: str
    nullable: bool = False

    def definition(self, kind: str) -> str:
        type_name = (
            MARIADB_TYPES.get(self.mssql_type, self.mssql_type) if kind == "mariadb" else self.mssql_type
        )
        return f"{self.name} {type_name} {'NULL' if self.nullable else 'NOT NULL'}"


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: int
    columns: list[Column]

    def scaled(self, factor: float) -> "Dataset":
        return replace(self, rows=max(1, round(self.rows * factor)))

    def keyed(self) -> "Dataset":
        """With the row number as its first column."""
        return replace(
            self, columns=[replace(self.columns[0], expression="toInt64(number)"), *self.columns[1:]]
        )

    def source_ddl(self) -> str:
        values = ", ".join(f"{column.expression} AS {column.name}" for column in self.columns)
        return (
            f"CREATE OR REPLACE TABLE {self.name} ENGINE = MergeTree ORDER BY tuple() "
            f"AS SELECT {values} FROM numbers({self.rows})"
        )

    def ddl_for(self, kind: str, *, keyed: bool = False) -> str:
        parts = [column.definition(kind) for column in self.columns]
        parts += [f"PRIMARY KEY ({self.columns[0].name})"] * keyed
        return f"CREATE TABLE {self.name} ({', '.join(parts)})"


def six_kinds(first_salt: int = 0, suffix: str = "") -> list[Column]:
    kinds = [
        ("id", "toInt64({})", "bigint"),
        ("quantity", "toInt32({})", "int"),
        ("score", "{} % 1000000007 / 1024", "float"),
        ("price", "toDecimal64({} % 1000000000, 4) / 100", "decimal(18,4)"),
        ("label", "concat('item-', toString({} % 100000000))", "nvarchar(40)"),
        (
            "observed_at",
            "fromUnixTimestamp64Micro(toInt64(1700000000000000 + {} % 2592000000000), 'UTC')",
            "datetime2(6)",
        ),
    ]
    return [
        Column(name + suffix, expression.format(f"cityHash64(number, {salt})"), mssql_type)
        for salt, (name, expression, mssql_type) in enumerate(kinds, first_salt)
    ]


def mostly_null(column: Column, salt: int) -> Column:
    expression = f"if(cityHash64(id, {salt}) % 5 = 0, {column.expression}, NULL)"
    return replace(column, expression=expression, nullable=True)


NARROW = Dataset("narrow", 2_000_000, six_kinds())
WIDE = Dataset("wide", 250_000, [column for n in range(1, 9) for column in six_kinds(6 * n, f"_{n}")])
# Beside the id, four cells in five are NULL.
SPARSE = Dataset(
    "sparse",
    2_000_000,
    [mostly_null(column, salt) if salt else column for salt, column in enumerate(NARROW.columns)],
)
# Mixed scripts; one row in a thousand is 200 KB.
SKEWED = Dataset(
    "skewed",
    500_000,
    [
        Column("id", "toInt64(number)", "bigint"),
        Column("status", "toLowCardinality(['new', 'оплачен', '発送済み'][number % 3 + 1])", "nvarchar(40)"),
        Column(
            "body",
            "repeat('Größe цена 価格 🙂 ', if(number % 1000 = 0, 7000, number % 4))",
            "nvarchar(max)",
            # freebcp sends an empty string as NULL, and could not finish otherwise.
            nullable=True,
        ),
    ],
)
DATASETS = {dataset.name: dataset for dataset in (NARROW, WIDE, SPARSE, SKEWED)}
