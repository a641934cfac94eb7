"""Measures waybill beside other tools, and prints Markdown. Exits with 1 unless waybill was always exact."""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from bench import chart, report
from bench.catalog import BENCHMARKS
from bench.contest import Method, note
from bench.datasets import DATASETS
from bench.peers import PEERS
from bench.results import Results, Role, Task
from bench.setting import Servers, Setting
from tests.e2e.support.address import Address
from tests.e2e.support.clickhouse import ClickHouse
from tests.e2e.support.mariadb import MariaDb
from tests.e2e.support.sql_server import Flavour, SqlServer
from tests.e2e.support.waybill import waybill_binary
from tests.servers.local import CLICKHOUSE, MARIADB_TARGET, MSSQL

STAND_IN_SCALE = 0.1
PAGE = Path("docs/performance.md")
BEGIN, END = "<!-- Written by ./dev bench --docs -->\n", "<!-- End of what it writes -->\n"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)} (all)")
    add("--datasets", nargs="+", choices=DATASETS, help="(each benchmark's own)")
    add("--tools", nargs="*", choices=PEERS, default=list(PEERS), help="the peers for copies (all)")
    add(
        "--scale",
        type=float,
        help="of the full sizes (each benchmark's own, and a tenth of it on the stand-in)",
    )
    add("--trials", type=int, default=3, help="measured runs of each tool, after one warm-up (3)")
    add("--cap", type=float, default=40, help="seconds after which a peer is stopped (40)")
    add("--slow", type=float, default=5, help="a peer this many times slower than the best runs once (5)")
    add("--parallelism", type=int, help="waybill's (its default)")
    add("--native-port", type=int, help="of a ClickHouse that you name, for the peers that need it")
    add("--results", type=Path, default=Path("build/bench.json"), help="saved after each task (%(default)s)")
    add("--add", action="store_true", help="keep the other tasks that are in that file")
    add("--report", action="store_true", help="measure nothing, and report that file")
    add("--docs", action="store_true", help=f"also put the report, its chart and the results into {PAGE}")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    if min(options.trials, options.cap, options.slow, 1 if options.scale is None else options.scale) <= 0:
        parser.error("--trials, --cap, --slow and --scale must be positive")
    if (options.add or options.report) and not options.results.exists():
        parser.error(f"there are no results in {options.results}: run a benchmark first")
    return options


@contextlib.contextmanager
def new_databases(native_port: int | None) -> Iterator[Servers]:
    if not CLICKHOUSE.url():  # One benchmark's loss of the server must not cost the others.
        CLICKHOUSE.start()
    clickhouse = ClickHouse(Address.parse(CLICKHOUSE.required_url()))
    if not CLICKHOUSE.outside_url():
        clickhouse.execute("SYSTEM START LISTEN TCP")
        native_port = clickhouse.scalar("SELECT getServerPort('tcp_port')")
    with (
        clickhouse.new_database() as origins,
        clickhouse.new_database() as target,
        SqlServer(Address.parse(MSSQL.required_url())).new_database() as mssql,
        MariaDb(Address.parse(MARIADB_TARGET.required_url())).new_database() as mariadb,
    ):
        mssql.allow_snapshots()
        yield Servers(origins, target, mssql, mariadb, native_port)


def describe(servers: Servers, options: argparse.Namespace) -> list[str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    mssql = servers.mssql
    version = " ".join(
        [mssql.version.splitlines()[0].strip(), *re.findall(r"\(Babelfish [\d.]+\)", mssql.version)]
    )
    return [
        subprocess.check_output([waybill_binary(), "--version"], text=True).strip(),
        f"{processor[1] if processor else os.uname().machine}, {os.cpu_count()} cores, {memory:.0f} GiB",
        f"ClickHouse {servers.clickhouse.scalar('SELECT version()')} at {servers.clickhouse.address.host}",
        f"{version} at {mssql.address.host}",
        f"MariaDB {servers.mariadb.scalar('SELECT VERSION()')} at {servers.mariadb.address.host}",
        f"Trials after one warm-up: {options.trials}. Times are their median and range.",
    ]


def run(name: str, options: argparse.Namespace, results: Results) -> None:
    def keep(task: Task) -> None:
        results.add(task)
        results.save(options.results)

    benchmark = BENCHMARKS[name]
    with new_databases(options.native_port) as servers:
        results.environment = describe(servers, options)
        slow_server = servers.mssql.flavour is Flavour.STAND_IN
        scale = options.scale or benchmark.scale * (STAND_IN_SCALE if slow_server else 1)
        setting = Setting(
            **vars(servers),
            benchmark=name,
            method=Method(options.trials, options.cap, options.slow),
            scale=scale,
            datasets=[DATASETS[each].scaled(scale) for each in options.datasets or benchmark.datasets],
            peers=[PEERS[each] for each in options.tools],
            parallelism=options.parallelism,
            keep=keep,
        )
        benchmark.module.run(setting)


def write_docs(results: Results) -> None:
    before, rest = PAGE.read_text().split(BEGIN)
    _, after = rest.split(END)
    picture = ""
    if drawing := chart.svg(results):
        PAGE.with_suffix(".svg").write_text(drawing)
        picture = f"![Wall time and client CPU of each load]({PAGE.stem}.svg)\n\n"
    results.save(PAGE.with_suffix(".json"))
    source = f"[{PAGE.stem}.json]({PAGE.stem}.json) has every trial.\n\n"
    PAGE.write_text(f"{before}{BEGIN}\n{picture}{source}{report.markdown(results)}\n{END}{after}")


def main() -> None:
    options = parse_options()
    results = Results.read(options.results) if options.add or options.report else Results()
    sound = True
    for name in [] if options.report else options.names or BENCHMARKS:
        started = time.monotonic()
        try:
            run(name, options, results)
        except Exception:  # The other benchmarks are still worth their time.
            traceback.print_exc()
            sound = False
        note(f"{name} took {time.monotonic() - started:.0f} s")
    print(report.markdown(results))
    if options.docs:
        write_docs(results)
    ours = [entry for task in results.tasks for entry in task.entries if entry.role is Role.OURS]
    sys.exit(0 if sound and all(entry.costs for entry in ours) else 1)


if __name__ == "__main__":
    main()
