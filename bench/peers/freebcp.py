"""A TSV spool from curl, loaded by FreeTDS's freebcp into a stage, which is then published.

Settings are from its manual: one batch, a table lock and large packets. Four things make its result right:
- It sends an empty string as NULL, so the publication turns those back where the column is NOT NULL.
- It strips trailing spaces, so long text is spooled with a point after it, which the publication removes.
- Babelfish garbles decimals that are sent in fewer than 17 bytes, so the stage has decimal(38).
- Babelfish drops the last rows of a load without a DONE token, so rows of NULLs follow the real ones.
"""

from bench.datasets import Column
from bench.floors import download
from bench.measure import Cost
from bench.peers.job import Job
from bench.peers.stage import STAGE, through_stage

PADDING_ROWS = 3000
LONG_TEXT = "nvarchar(max)"
FREETDS_SETTINGS = """\
[server]
host = {host}
port = {port}
tds version = 7.4
client charset = UTF-8
encryption = off
"""


def spooled(column: Column) -> str:
    return f"concat({column.name}, '.')" if column.mssql_type == LONG_TEXT else column.name


def published(column: Column) -> str:
    if column.mssql_type == LONG_TEXT:
        return f"LEFT({column.name}, LEN({column.name}) - 1)"
    is_text = column.mssql_type.startswith("nvarchar")
    return f"COALESCE({column.name}, N'')" if is_text and not column.nullable else column.name


def run(job: Job) -> Cost:
    dataset, target, spool = job.dataset, job.target, job.folder / "spool.tsv"
    (job.folder / "freetds.conf").write_text(FREETDS_SETTINGS.format(host=target.host, port=target.port))
    # It knows no escapes, and reads an empty field as NULL.
    formats = "&format_tsv_null_representation=&bool_true_representation=1&bool_false_representation=0"
    fields = ", ".join(map(spooled, dataset.columns))
    exported = download(
        job.source, f"SELECT {fields} FROM {dataset.name} FORMAT TabSeparatedRaw", str(spool), formats
    )
    with spool.open("a") as file:
        file.write(("\t" * (len(dataset.columns) - 1) + "\n") * PADDING_ROWS)
    command = ["freebcp", STAGE, "in", spool, "-c", "-b", 2**31 - 1, "-h", "TABLOCK", "-A", 16384]
    command += ["-S", "server", "-D", target.database, "-U", target.user, "-P", target.password]
    values = ", ".join(map(published, dataset.columns))
    select = f"SELECT {values} FROM {STAGE} WHERE {dataset.columns[0].name} IS NOT NULL"
    variables = {"FREETDSCONF": str(job.folder / "freetds.conf")}
    return exported.then(through_stage(job, lambda: job.measure(command, variables), select))
