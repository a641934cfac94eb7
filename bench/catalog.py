"""The benchmarks, with sizes that let all of them run in about an hour on two cores."""

from dataclasses import dataclass
from types import ModuleType

from bench import binlog, cdc, ceiling, commands, dbt, delay, extract, growth, load, small, tables
from bench.datasets import DATASETS


@dataclass(frozen=True)
class Benchmark:
    module: ModuleType  # Has a docstring for the report, `run(setting)`, and perhaps `targets(task)`.
    title: str
    scale: float = 1
    datasets: tuple[str, ...] = ()


BENCHMARKS = {
    "load": Benchmark(load, "ClickHouse to SQL Server", 1, tuple(DATASETS)),
    "ceiling": Benchmark(ceiling, "The client's ceiling", 1, ("narrow", "ledger")),
    "delay": Benchmark(delay, "With delay", 1, ("narrow", "wide")),
    "extract": Benchmark(extract, "Into ClickHouse", 1, ("narrow", "flights")),
    "small": Benchmark(small, "Ten rows"),
    "growth": Benchmark(growth, "Ten times the work"),
    "tables": Benchmark(tables, "Many small tables", 0.5),
    "commands": Benchmark(commands, "Run, plan and compare", 0.25, ("narrow",)),
    "dbt": Benchmark(dbt, "One day of a dbt model"),
    "cdc": Benchmark(cdc, "SQL Server CDC", 0.05),
    "binlog": Benchmark(binlog, "MariaDB's binlog", 0.25),
}
