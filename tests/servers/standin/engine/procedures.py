"""System procedures that run no T-SQL of their own. Each returns its status."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..collations import collation
from ..errors import SqlError, unsupported
from ..names import folded, quoted
from ..sqltypes import INT, SYSNAME, Value, sql_type
from ..syntax.tokens import Tokens
from ..tds import reply
from ..tds.requests import Argument
from . import capture, capture_jobs, tracking
from .catalog import find_table
from .session import Session

_LOCK_MODES = {"exclusive": "", "shared": "_shared"}


def bind(procedure: str, names: list[str], arguments: list[Argument]) -> dict[str, Argument]:
    """Matches arguments to parameters, by position and then by name."""
    bound, names = {}, [folded(name) for name in names]
    if len(arguments) > len(names):
        raise SqlError(8144, f"Procedure or function {procedure} has too many arguments specified.")
    for position, argument in enumerate(arguments):
        if not argument.name and any(earlier.name for earlier in arguments[:position]):
            raise SqlError(119, f"Must pass parameter number {position + 1} as '@name = value'.", 15)
        name = folded(argument.name) or names[position]
        if name not in names:
            raise SqlError(8145, f"{argument.name} is not a parameter for procedure {procedure}.")
        bound[name] = argument
    return bound


def call(session: Session, name: str, arguments: list[Argument]) -> int:
    if name not in _PROCEDURES:
        raise SqlError(2812, f"Could not find stored procedure '{name}'.")
    procedure, parameters = _PROCEDURES[name]
    bound = bind(name, list(parameters), arguments)
    if missing := [key for key, default in parameters.items() if default is ... and key not in bound]:
        raise SqlError(
            201, f"Procedure or function '{name}' expects parameter '{missing[0]}', which was not supplied."
        )
    return procedure(
        session, *(bound[key].value if key in bound else default for key, default in parameters.items())
    )


def _unlock(resource: str, suffix: str) -> str:
    return f"SELECT pg_advisory_unlock{suffix}(sys.applock_key({quoted(resource)}))"


def _get_applock(
    session: Session, resource: str | None, mode: str, owner: str, timeout: int | None, _: str
) -> int:
    if folded(mode) in ("update", "intentshared", "intentexclusive"):
        raise unsupported(f"the lock mode {mode}")
    by_transaction = folded(owner) == "transaction"
    if (
        resource is None
        or folded(mode) not in _LOCK_MODES
        or not (session.depth if by_transaction else folded(owner) == "session")
    ):
        return -999
    suffix, status = _LOCK_MODES[folded(mode)], 0
    target = f"lock{suffix}(sys.applock_key({quoted(resource)}))"
    try:
        with session.statement():
            if not session.scalar(f"SELECT pg_try_advisory_{target}"):
                wait = session.settings.lock_timeout if timeout is None else int(timeout)
                session.run(
                    f"SET LOCAL lock_timeout = {0 if wait < 0 else wait or 1}; SELECT pg_advisory_{target}"
                )
                status = 1
    except SqlError as error:
        if error.number not in (1205, 1222):
            raise
        return -3 if error.number == 1205 else -1
    (session.transaction_applocks if by_transaction else session.session_applocks).append(
        _unlock(resource, suffix)
    )
    return status


def _release_applock(session: Session, resource: str, owner: str, _: str) -> int:
    held = session.transaction_applocks if folded(owner) == "transaction" else session.session_applocks
    for suffix in _LOCK_MODES.values():
        if (release := _unlock(resource, suffix)) in held:
            session.run(release)
            held.remove(release)
            return 0
    raise SqlError(
        1223,
        f"Cannot release the application lock (Resource: '{resource}') because it is not currently held.",
    )


def _table_collations(session: Session, name: str) -> int:
    """Microsoft's bulk copy clients ask this before they load."""
    table = find_table(session, Tokens(name.lstrip(".")).path())
    shape = {"colid": INT, "name": SYSNAME, "tds_collation": sql_type("binary", 5), "collation": SYSNAME}
    rows = [
        (
            ordinal,
            column.name,
            collation(used).wire if (used := column.type.collation) else None,
            used or None,
        )
        for ordinal, column in enumerate(table.columns if table else [], 1)
    ]
    session.reply.columns([Value("", type, name=title) for title, type in shape.items()])
    session.reply.rows(rows)
    session.reply.done(reply.DONEINPROC, reply.COUNTED, "select", len(rows))
    return 0


def _atomic(procedure: Callable[..., None], **parameters: Any) -> tuple[Callable[..., int], dict[str, Any]]:
    """An entry for a procedure that is one statement and fails only by raising."""

    def run(session: Session, *arguments: Any) -> int:
        with session.statement():
            procedure(session, *arguments)
        return 0

    return run, {f"@{name}": default for name, default in parameters.items()}


_JOB_SETTINGS = dict.fromkeys(capture_jobs.JOB_SETTINGS)
# Each procedure with its parameters' defaults; `...` means that there is none.
_PROCEDURES: dict[str, tuple[Callable[..., int], dict[str, Any]]] = {
    "sp_getapplock": (
        _get_applock,
        {
            "@resource": None,
            "@lockmode": ...,
            "@lockowner": "transaction",
            "@locktimeout": None,
            "@dbprincipal": "public",
        },
    ),
    "sp_releaseapplock": (
        _release_applock,
        {"@resource": ..., "@lockowner": "transaction", "@dbprincipal": "public"},
    ),
    "sp_flush_log": (lambda _: 0, {}),  # No commit here is delayed.
    "sp_tablecollations_100": (_table_collations, {"@object": ...}),
    "sp_cdc_enable_db": _atomic(capture.enable_database),
    "sp_cdc_disable_db": _atomic(capture.disable_database),
    "sp_cdc_enable_table": _atomic(
        capture.enable_table,
        source_schema=...,
        source_name=...,
        capture_instance=None,
        supports_net_changes=None,
        role_name=...,
        index_name=None,
        captured_column_list=None,
        filegroup_name=None,
        allow_partition_switch=1,
    ),
    "sp_cdc_disable_table": _atomic(
        capture.disable_table, source_schema=..., source_name=..., capture_instance=...
    ),
    "sp_cdc_add_job": _atomic(capture_jobs.add_job, job_type=..., start_job=1, **_JOB_SETTINGS),
    "sp_cdc_drop_job": _atomic(capture_jobs.drop_job, job_type=...),
    "sp_cdc_change_job": _atomic(capture_jobs.change_job, job_type="capture", **_JOB_SETTINGS),
    "sp_cdc_start_job": _atomic(partial(capture_jobs.switch_job, True), job_type="capture"),
    "sp_cdc_stop_job": _atomic(partial(capture_jobs.switch_job, False), job_type="capture"),
    "sp_cdc_scan": _atomic(capture_jobs.scan, maxtrans=500, maxscans=10, continuous=0, pollinginterval=0),
    "sp_cdc_cleanup_change_table": _atomic(
        capture_jobs.clean_change_table, capture_instance=..., low_water_mark=..., threshold=5000
    ),
    "sp_cdc_help_jobs": _atomic(capture_jobs.help_jobs),
    "sp_cdc_help_change_data_capture": _atomic(
        capture_jobs.help_instances, source_schema=None, source_name=None
    ),
    "sp_cdc_get_captured_columns": _atomic(capture_jobs.help_columns, capture_instance=...),
    "sp_cdc_get_ddl_history": _atomic(capture_jobs.help_history, capture_instance=...),
    "sp_flush_ct_internal_table_on_demand": _atomic(tracking.clean, tabletoclean=...),
}
