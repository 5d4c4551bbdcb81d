"""Listen at once, load the slow parts behind the open port, and drain on SIGTERM."""

import asyncio
import gc
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import structlog
import uvicorn
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tenfold import __version__
from tenfold.errors import UnavailableError
from tenfold.server.api.access import Access
from tenfold.server.api.capacity import Capacity
from tenfold.server.api.failures import problem_response
from tenfold.server.api.request_log import RequestLog
from tenfold.server.api.root_path import RootPath
from tenfold.server.settings import Settings
from tenfold.server.workers import machine

if TYPE_CHECKING:
    from tenfold.server.api.services import Services

log = structlog.get_logger()


def serve(settings: Settings, with_api: bool = True) -> None:
    """Without the API, only the probes and /metrics are served."""
    # A thread that stores or schedules hands the interpreter back to the event loop this often.
    sys.setswitchinterval(0.0005)
    machine.reuse_freed_memory()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.create_server((settings.host, settings.port), family=family) as listener:
        # libuv accepts one connection for each socket in each turn of the loop, and under load a turn is long.
        _Server(settings, with_api).run([listener, *(listener.dup() for _ in range(15))])


class Startup:
    """Stands in for the application while it loads: probes are answered, and other requests wait."""

    def __init__(self, settings: Settings, with_api: bool) -> None:
        self.settings, self.with_api = settings, with_api
        self.app: ASGIApp = self._while_loading
        self.services: Services | None = None
        self.loaded = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.app(scope, receive, send)

    async def load(self) -> None:
        try:
            self.app = await asyncio.to_thread(self._build)
        except Exception:
            self.app = problem_response(UnavailableError("The server could not start. Its log says why."))
            raise
        finally:
            self.loaded.set()

    def _build(self) -> ASGIApp:
        from tenfold.metrics import warm
        from tenfold.server.api.app import create_app
        from tenfold.server.api.services import Services

        app = create_app(self.settings.root_path, self.with_api)
        app.state.services = self.services = Services(self.settings, self.with_api)
        if self.with_api:
            warm()
        gc.freeze()  # The collector would otherwise stop every request to walk the imported libraries.
        return Capacity(app, self.settings)

    async def _while_loading(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == "/healthz":
            await JSONResponse({"status": "ok"})(scope, receive, send)
        elif scope["path"] == "/readyz":
            await problem_response(UnavailableError("The server is starting."))(scope, receive, send)
        else:
            await self.loaded.wait()
            await self.app(scope, receive, send)


class _Server(uvicorn.Server):
    def __init__(self, settings: Settings, with_api: bool) -> None:
        self.application = Startup(settings, with_api)
        self.access = Access(self.application, settings)
        config = uvicorn.Config(
            RequestLog(RootPath(self.access, settings.root_path)),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than clients and load balancers keep a connection, so they close first.
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))  # They wait for the database.
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        log.info("listening", url=url, open_to=self.access.audience(), version=__version__)
        self.loading = asyncio.create_task(self.application.load())
        self.loading.add_done_callback(self._exit_if_failed)

    def _exit_if_failed(self, loading: asyncio.Task[None]) -> None:
        self.should_exit |= loading.exception() is not None

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        services = self.application.services
        if not self.loading.done():
            # Nothing has been accepted yet, and the thread that compiles the kernels cannot be interrupted.
            if services:
                await services.stop_jobs()
            os._exit(0)
        draining = super().shutdown(sockets)
        if services:
            await asyncio.gather(draining, services.stop_jobs())
            services.close()
        else:
            await draining
        await self.loading
        log.info("stopped")
