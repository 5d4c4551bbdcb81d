"""Serving under a proxy's sub-path, whether or not the proxy takes that path off."""

from starlette.types import ASGIApp, Receive, Scope, Send


class RootPath:
    """Middleware after which paths never begin with `root`. Whatever writes a link adds it again."""

    def __init__(self, app: ASGIApp, root: str) -> None:
        self.app, self.root = app, root

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.root and f"{scope['path']}/".startswith(f"{self.root}/"):
            scope["path"] = scope["path"].removeprefix(self.root) or "/"
        await self.app(scope, receive, send)
