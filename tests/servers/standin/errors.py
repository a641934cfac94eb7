"""Errors by SQL Server's numbers, and how much each of them undoes."""

import psycopg

from .names import spelling

UNSUPPORTED = 40517
_ENDS_STATEMENT_ONLY = {220, 229, 232, 242, 515, 517, 535, 544, 545, 547, 1222, 1223, 2601, 2627, 2628, 2812}
_ENDS_STATEMENT_ONLY |= {266, 50000, 3701, 3702, 3726, 3902, 3903, 4711, 4712, 8107, 8115, 8134}
_ENDS_TRANSACTION = {235, 241, 245, 1205, 2714, 3609, 3952, 3960, 3961, 8114, 8169}
_COMPILE_ERRORS = {*range(100, 220), 257, 266, 4104, 4145}


class SqlError(Exception):
    def __init__(self, number: int, message: str, severity: int = 16) -> None:
        super().__init__(message)
        self.number, self.message, self.severity = number, message, severity

    def ends_transaction(self, xact_abort: bool) -> bool:
        return self.number in _ENDS_TRANSACTION or (xact_abort and self.number not in _COMPILE_ERRORS)

    def ends_batch(self, xact_abort: bool) -> bool:
        return xact_abort or self.number not in _ENDS_STATEMENT_ONLY


class ProtocolError(SqlError):
    """A malformed message. It is answered, and then the connection is closed."""

    def __init__(self, detail: str) -> None:
        message = f"The incoming tabular data stream (TDS) protocol stream is incorrect. {detail}"
        super().__init__(4002, message)


class CancelledError(Exception):
    """The client sent an attention or went away."""


def unsupported(what: str) -> SqlError:
    """For valid T-SQL that the stand-in lacks, so that it is not mistaken for the real server's verdict."""
    return SqlError(UNSUPPORTED, f"The stand-in does not support {what}.")


_BY_SQLSTATE = {
    "21000": (512, "Subquery returned more than 1 value."),
    "2200N": (9400, "XML parsing: the text is not well formed."),
    "22003": (8115, "Arithmetic overflow error converting expression."),
    "22008": (242, "The conversion resulted in an out-of-range value."),
    "22012": (8134, "Divide by zero error encountered."),
    "22P02": (8114, "Error converting data type."),
    "23502": (515, "Cannot insert the value NULL into column '{column}', table '{table}'."),
    "23503": (547, 'The statement conflicted with the FOREIGN KEY constraint "{constraint}".'),
    "23514": (547, 'The statement conflicted with the CHECK constraint "{constraint}".'),
    "23505": (2627, "Violation of constraint '{constraint}'. Cannot insert duplicate key in '{table}'."),
    "2BP01": (3729, "Cannot drop the object because it is being referenced."),
    "40001": (3960, "Snapshot isolation transaction aborted due to update conflict."),
    "40P01": (1205, "Transaction was deadlocked on lock resources and has been chosen as the victim."),
    "42703": (207, "Invalid column name."),
    "42710": (2714, "There is already an object with that name in the database."),
    "42803": (8120, "A column is not contained in either an aggregate function or the GROUP BY clause."),
    "42830": (1776, "There are no primary or candidate keys in the referenced table that match."),
    "42P01": (208, "Invalid object name."),
    "42P06": (2714, "There is already an object with that name in the database."),
    "42P07": (2714, "There is already an object with that name in the database."),
    "42P16": (8110, "Cannot add multiple PRIMARY KEY constraints to a table."),
    "55006": (3702, "Cannot drop the database because it is currently in use."),
    "55P03": (1222, "Lock request time out period exceeded."),
}


def from_postgres(error: psycopg.Error) -> SqlError:
    report = error.diag
    text = report.message_primary or str(error)
    if error.sqlstate == "TS000":  # Raised by sys.fail().
        return SqlError(int(report.message_detail or 0), text)
    state = error.sqlstate or ""
    if state == "23505" and report.schema_name == "pg_catalog":  # Two sessions created the same name.
        state = "42P07"
    if state not in _BY_SQLSTATE:
        return unsupported(f"this statement (PostgreSQL says {state}: {text})")
    number, message = _BY_SQLSTATE[state]
    table, constraint = spelling(report.table_name), report.constraint_name or ""
    if number == 2627 and constraint.startswith("index"):
        return SqlError(2601, f"Cannot insert duplicate key row in object '{table}' with unique index.", 14)
    message = message.format(
        table=table, column=spelling(report.column_name), constraint=spelling(constraint)
    )
    return SqlError(number, message, {1205: 13, 2627: 14}.get(number, 16))
