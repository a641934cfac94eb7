"""What a command raises. The messages are the binary's, and never hold a secret."""

from waybill.results import Result


class WaybillError(Exception):
    """The base of all errors. Its text says what happened, whether the target changed, and what to do."""

    def __init__(self, message: str, exit_code: int | None = None, result: Result | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        """None if no process ran. Negative for the signal that killed it."""
        self.result = result
        """How far the command came, if it got as far as a report."""


class UsageError(WaybillError):
    """Wrong arguments, a wrong manifest, or a refusal at admission. Nothing was loaded."""


class FailedError(WaybillError):
    """The command failed. A check or a gate did, unless a subclass says otherwise."""


class UnfitValueError(FailedError):
    """The target cannot hold a value exactly."""


class TransientError(FailedError):
    """A lost connection, a time-out or a busy server. The same call can succeed later."""


class LockTimeoutError(TransientError):
    """Another session held the target for longer than `lock_timeout`."""


class BlockedError(FailedError):
    """A dbt refresh needs a person: a model is not adopted, has diverged, or has passed a budget."""


class InterruptError(WaybillError):
    """`stop` was set, or the process got a signal. The same call finishes the job."""


class CrashError(WaybillError):
    """The process could not be started, was killed, or ended without saying why."""
