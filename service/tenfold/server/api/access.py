"""Who may come in, and whose data they see."""

import base64
import hashlib
import ipaddress
import os
import secrets
from contextlib import suppress
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from tenfold.server.api.failures import ForbiddenError, UnauthorizedError, problem_response
from tenfold.server.settings import Settings

DEFAULT_OWNER = "default"
"""Owns what is stored without a key, or with the generated one."""
DOCS_FILES = "/docs/files"
OPEN_PATHS = frozenset({"/healthz", "/readyz", "/docs", "/openapi.json"})
_PROXY_HEADERS = frozenset({"forwarded", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip"})


class Access:
    """Refuses strangers, and puts the owner of every other request in `scope["owner"]`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.settings = settings
        self.exposed = not _is_loopback(settings.host)
        self.hosts = {_host_name(host.lower()) for host in settings.allowed_hosts} | {"localhost", "127.0.0.1"}
        keys = settings.api_keys
        if self.exposed and not keys and not settings.allow_anonymous:
            keys = [f"{DEFAULT_OWNER}:{_generated_secret(settings.data_dir / 'api-key')}"]
        # Looking up a digest takes a time that says nothing about the secret.
        self.owners = {_digest(secret.encode()): owner for owner, secret in (key.split(":", 1) for key in keys)}

    def audience(self) -> str:
        """Who can get in, for the start-up line."""
        if self.owners:
            return f"holders of a key ({', '.join(sorted(set(self.owners.values())))})"
        if self.settings.allow_anonymous:
            return "everyone who can reach this port or a proxy in front of it, with no key"
        return "every program on this machine, with no key, but not through a proxy"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        try:
            _check_origin(headers, self.settings.port)
            if not self.owners:
                self._check_direct(headers)
                self._check_host(headers.get("host", "localhost"))
                scope["owner"] = DEFAULT_OWNER
            elif scope["path"] not in OPEN_PATHS and not scope["path"].startswith(f"{DOCS_FILES}/"):
                scope["owner"] = self._owner(headers.get("authorization", ""))
        except (ForbiddenError, UnauthorizedError) as error:
            await problem_response(error)(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _check_direct(self, headers: Headers) -> None:
        """A proxy or a tunnel opens a loopback port to whoever can reach it."""
        shown = [name for name in headers if name in _PROXY_HEADERS or name.startswith("x-forwarded-")]
        if shown and not self.settings.allow_anonymous:
            raise ForbiddenError(
                f"A server without keys does not answer through a proxy, which the header {shown[0][:60]!r} shows. "
                "Set TENFOLD_API_KEYS, or TENFOLD_ALLOW_ANONYMOUS=true to let in everyone who can reach the proxy."
            )

    def _check_host(self, host: str) -> None:
        """Without this, any web page could point its own name at this machine and read the answers."""
        name = _host_name(host.lower())
        if not (name in self.hosts or _is_loopback(name) or (self.exposed and _address(name))):
            raise ForbiddenError(
                f"A server without keys does not answer to the host {name[:60]!r}. "
                "Use localhost, set TENFOLD_API_KEYS, or add the name to TENFOLD_ALLOWED_HOSTS."
            )

    def _owner(self, authorization: str) -> str:
        if owner := self.owners.get(_digest(_secret(authorization))):
            return owner
        raise UnauthorizedError(
            f"The key is {'not known' if authorization else 'missing'}. "
            "Send `Authorization: Bearer SECRET`, or in a browser give the secret as the password."
        )


def _check_origin(headers: Headers, port: int) -> None:
    """A browser adds its saved password to what other sites make it send, so this holds with keys too."""
    origin, site, host = headers.get("origin"), headers.get("sec-fetch-site"), headers.get("host", "").lower()
    if origin is None or site == "same-origin":
        return
    authority = origin.partition("://")[2].lower()
    # Over plain HTTP a browser does not say `site`, and nginx's `Host $host` drops the port, so the name must do.
    port_is_unknown = site is None and port != 80 and "X-Forwarded-Port" not in headers
    is_own = authority in (host, f"{host}:{headers.get('x-forwarded-port')}")
    if not (is_own or (port_is_unknown and authority.rpartition(":")[0] == host != "")):
        raise ForbiddenError(f"A page from {origin[:60]!r} may not call this server. Call it from a program instead.")


def _secret(authorization: str) -> bytes:
    scheme, _, value = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(value).partition(b":")
            return password or user
    return value.strip() if scheme.lower() == b"bearer" else b""


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _generated_secret(file: Path) -> str:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+") as kept:
        if not (secret := kept.read().strip()):
            secret = secrets.token_urlsafe(32)
            kept.write(secret + "\n")
    print(f"API key: {secret}\nIt is kept in {file}. Set TENFOLD_API_KEYS to use your own.", flush=True)
    return secret


def _host_name(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
