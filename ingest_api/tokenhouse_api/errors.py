"""Expected failures. The web service and the command line each render them in one place."""

from collections.abc import Mapping


def N_(message: str) -> str:
    """Mark a message for translation. It is translated where it is shown."""
    return message


class SetupError(Exception):
    """Something that the operator must mend, said in one line."""


class Problem(Exception):
    """A refused request. `message` is marked with `N_` and may hold `%(name)s` for each of `values`."""

    status = 400
    code = "bad_request"

    def __init__(
        self,
        message: str,
        /,
        *,
        code: str | None = None,
        headers: Mapping[str, str] | None = None,
        **values: object,
    ) -> None:
        super().__init__(message % values if values else message)
        self.message = message
        self.values = values
        self.code = code or self.code
        self.headers = dict(headers or {})


class Unauthenticated(Problem):
    status = 401
    code = "unauthenticated"


class Forbidden(Problem):
    status = 403
    code = "forbidden"


class NotFound(Problem):
    status = 404
    code = "not_found"


class Conflict(Problem):
    status = 409
    code = "conflict"


class TooLarge(Problem):
    status = 413
    code = "too_large"


class Invalid(Problem):
    status = 422
    code = "invalid"


class RateLimited(Problem):
    status = 429
    code = "rate_limited"


class Unavailable(Problem):
    status = 503
    code = "unavailable"


class WarehouseNotBuilt(Unavailable):
    code = "warehouse_not_built"

    def __init__(self) -> None:
        message = N_("The warehouse is not built yet. Try again in a minute.")
        super().__init__(message, headers={"Retry-After": "30"})
