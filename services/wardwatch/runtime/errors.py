"""Errors that reach a caller as gRPC status codes. `InputError` is INVALID_ARGUMENT."""

from grpc import StatusCode

from wardwatch_models.errors import InputError


class RefusalError(InputError):
    """A call that was understood and not carried out. The message is meant for the caller."""

    code = StatusCode.INVALID_ARGUMENT


class UnauthenticatedError(RefusalError):
    code = StatusCode.UNAUTHENTICATED


class OutOfDateError(UnauthenticatedError):
    """A certificate has expired or not yet begun, by the clock of whoever looked at it."""


class DeniedError(RefusalError):
    code = StatusCode.PERMISSION_DENIED


class NotFoundError(RefusalError):
    code = StatusCode.NOT_FOUND


class PreconditionError(RefusalError):
    code = StatusCode.FAILED_PRECONDITION


class ExhaustedError(RefusalError):
    code = StatusCode.RESOURCE_EXHAUSTED


class AbortedError(RefusalError):
    """Someone else got there first; start again from the stored state."""

    code = StatusCode.ABORTED


class UnavailableError(RefusalError):
    """Worth trying again."""

    code = StatusCode.UNAVAILABLE


class InternalError(RefusalError):
    code = StatusCode.INTERNAL


_KINDS: list[type[RefusalError]] = [RefusalError, *RefusalError.__subclasses__()]
_BY_CODE = {kind.code: kind for kind in _KINDS}
_BY_CODE[StatusCode.DEADLINE_EXCEEDED] = _BY_CODE[StatusCode.CANCELLED] = UnavailableError


def from_status(code: StatusCode, message: str) -> RefusalError:
    if code is StatusCode.UNAUTHENTICATED and message.endswith("has expired"):
        return OutOfDateError(message)
    return _BY_CODE.get(code, InternalError)(message)
