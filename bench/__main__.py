"""Measures waybill beside other tools, and prints Markdown. Exits with 1 unless waybill was always exact."""

import argparse
import sys

from bench import binlog, cdc, compare, extract, load, tables
from bench.contest import Method
from bench.datasets import DATASETS, NARROW
from bench.measure import CommandFailed
from bench.setting import Setting
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.servers.local import CLICKHOUSE, MARIADB_TARGET, MSSQL

BENCHMARKS = {
    "load": load,
    "extract": extract,
    "compare": compare,
    "tables": tables,
    "cdc": cdc,
    "binlog": binlog,
}
STAND_IN_SCALE = 0.1


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)} (all)")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--scale", type=float, help=f"of the rows (1; {STAND_IN_SCALE} on the stand-in)")
    parser.add_argument("--trials", type=int, default=3, help="measured runs of each tool (3)")
    parser.add_argument("--warm-ups", type=int, default=1, help="unmeasured runs before them (1)")
    parser.add_argument("--parallelism", type=int, help="waybill's (its default)")
    parser.add_argument("--no-memory-run", action="store_true", help="skip narrow with ten times the rows")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    if options.trials < 1 or options.warm_ups < 0 or (options.scale is not None and options.scale <= 0):
        parser.error("--trials and --scale must be positive, and --warm-ups must not be negative")
    return options


def run(setting: Setting, names: list[str]) -> bool:
    print(*setting.describe(), sep="\n")
    if setting.mssql.flavour is Flavour.STAND_IN:
        print("- The stand-in is slow, and sets the wall time of whatever uses it.")
    exact = True
    for name in names:
        print(f"\n## {name}\n\n{BENCHMARKS[name].__doc__}\n", flush=True)
        exact = BENCHMARKS[name].run(setting) and exact
    return exact


def main() -> None:
    options = parse_options()
    with (
        ClickHouse(Address.parse(CLICKHOUSE.required_url())).new_database() as clickhouse,
        SqlServer(Address.parse(MSSQL.required_url())).new_database() as mssql,
        MariaDb(Address.parse(MARIADB_TARGET.required_url())).new_database() as mariadb,
    ):
        mssql.allow_snapshots()
        scale = options.scale or (STAND_IN_SCALE if mssql.flavour is Flavour.STAND_IN else 1)
        datasets = [DATASETS[name].scaled(scale) for name in options.datasets]
        grown = (
            NARROW.scaled(scale) if NARROW.name in options.datasets and not options.no_memory_run else None
        )
        method = Method(scale, options.warm_ups, options.trials)
        setting = Setting(clickhouse, mssql, mariadb, method, datasets, grown, options.parallelism)
        try:
            sys.exit(0 if run(setting, options.names or list(BENCHMARKS)) else 1)
        except CommandFailed as failure:
            sys.exit(f"A run outside the trials failed: {failure}")


if __name__ == "__main__":
    main()
