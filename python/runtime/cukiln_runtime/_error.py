class Error(RuntimeError):
    """A failure of the loader. `status` is the name of its cukiln_status, such as "CUKILN_ERROR_DAMAGED"."""

    __module__ = "cukiln_runtime"

    def __init__(self, message: str, status: str = "") -> None:
        super().__init__(message)
        self.status = status
