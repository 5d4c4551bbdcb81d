"""The Python interface. Importing this imports no numerical library; the first call does."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from tenfold.client.metrics import Metrics
    from tenfold.client.studies import Studies
    from tenfold.client.transport import Transport


class Tenfold:
    """The same calls in this process or on a server.

    Parameters
    ----------
    url
        A server, such as "http://localhost:8000". Left out, everything is computed in this process.
    key
        The server's API key, if it has keys.
    workers
        How many models this machine fits at once. Left out, one for each core.
    progress
        Whether long work shows a progress bar. Left out, it does in a terminal or a notebook.

    Examples
    --------
    >>> tf = Tenfold()
    >>> tf.metrics.classification(y_true=[0, 1, 1, 0], y_score=[0.2, 0.9, 0.6, 0.4]).metrics["roc_auc"].value
    1.0
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._url, self._key, self._workers, self._progress = url, key, workers, progress

    @property
    def metrics(self) -> "Metrics":
        """Score predictions that you already have."""
        from tenfold.client.metrics import Metrics

        return Metrics(self._transport)

    @property
    def studies(self) -> "Studies":
        """Fit and assess learners: the catalogue's, or your own estimators."""
        from tenfold.client.studies import Studies

        return Studies(self._transport)

    def close(self) -> None:
        """End the worker processes now. They also end after half a minute without work, and with this process."""
        if "_transport" in vars(self):
            self._transport.close()
            del self._transport

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Tenfold({self._url!r})" if self._url else "Tenfold()"

    @cached_property
    def _transport(self) -> "Transport":
        from tenfold.client.local import LocalTransport

        local = LocalTransport(self._workers, self._progress)
        if self._url is None:
            return local
        from tenfold.client.remote import RemoteTransport

        return RemoteTransport(self._url, self._key, local)
