"""Everything an operator can set. Each field is also the variable TENFOLD_ and its name in capitals."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tenfold.errors import InputError
from tenfold.limits import Limits

_PREFIX = "TENFOLD_"
_CLIENT_VARIABLES = frozenset({"KEY"})
_SERVICE_LINK = re.compile(r"(\w+_)?(SERVICE_(HOST|PORT\w*)=|PORT_\d+_(TCP|UDP|SCTP)\w*=|PORT=(tcp|udp|sctp)://)")
"""What Kubernetes sets in every pod for a Service whose name begins with `tenfold`, as NAME=value."""


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, hide_input_in_errors=True)

    host: str = Field(default="127.0.0.1", description="The address to listen on. Any but loopback needs a key.")
    port: int = Field(default=8000, ge=0, le=65_535, description="The port to listen on.")
    root_path: str = Field(default="", description="The sub-path under which a proxy serves Tenfold, as /tenfold.")
    no_worker: bool = Field(default=False, description="Serve the API alone, and leave the jobs to `tenfold worker`.")
    api_keys: Annotated[list[str], NoDecode] = Field(
        default=[],
        repr=False,
        description="Keys as owner:secret,owner:secret. Data belongs to the owner, who may have several secrets.",
    )
    operators: Annotated[list[str], NoDecode] = Field(
        default=[], description="Owners, separated by commas, to whom /metrics shows the whole server."
    )
    allow_anonymous: bool = Field(
        default=False,
        description="With no keys set, let in everyone who can reach the port, or a proxy in front of it.",
    )
    allowed_hosts: Annotated[list[str], NoDecode] = Field(
        default=[], description="Host names, separated by commas, that a server without keys also answers to."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="`debug` adds health checks and the text of exceptions, which may quote data."
    )
    drain_seconds: int = Field(
        default=5, ge=0, description="Seconds that requests in progress get to finish after SIGTERM."
    )
    data_dir: Path = Field(default=Path("tenfold-data"), description="The folder that holds the SQLite database.")
    database_url: str | None = Field(
        default=None, repr=False, description="A PostgreSQL database to use instead, as postgresql://user@host/name."
    )
    dask_scheduler: str | None = Field(
        default=None, description="A Dask scheduler whose workers fit the models, as tcp://host:port."
    )
    workers: int | None = Field(
        default=None, ge=1, description="Processes that fit models. By default, one for each core the container has."
    )
    lease_seconds: float = Field(
        default=15, ge=1, description="Seconds a runner may stay silent before another takes over its jobs."
    )
    retention_seconds: float | None = Field(
        default=None, gt=0, description="Seconds to keep datasets and ended jobs. By default, until they are deleted."
    )
    max_job_seconds: float = Field(default=86_400, gt=0, description="Seconds that one job may run.")
    max_job_memory_bytes: int | None = Field(
        default=None,
        ge=1,
        description="Resident bytes in one fitting process. By default, what the server has free.",
    )
    max_queued_jobs: int = Field(default=1_000, ge=1, description="Jobs of one owner that are queued or running.")
    max_stored_bytes: int = Field(default=100 << 30, ge=1, description="Bytes of one owner's datasets and jobs.")
    max_request_seconds: float = Field(
        default=60, gt=0, description="Seconds to compute an answer, a report or a study's plan, waiting included."
    )
    max_request_memory_bytes: int | None = Field(
        default=None, ge=1, description="Resident bytes for one request. By default, what the server has free."
    )
    max_heavy_requests: int = Field(
        default=16, ge=1, description="One owner's requests in flight that carry or read more than 1 MiB of data."
    )
    max_stall_seconds: float = Field(default=60, gt=0, description="Seconds that an upload may take for each 64 KiB.")

    @cached_property
    def limits(self) -> Limits:
        """The part that workers get, which holds no secret."""
        return Limits(**self.model_dump(include=set(Limits.model_fields)))

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: Any) -> Any:
        return cls.model_fields["port"].default if _SERVICE_LINK.match(f"PORT={value}") else value

    @field_validator("root_path")
    @classmethod
    def _check_root_path(cls, path: str) -> str:
        path = f"/{path.strip('/')}".rstrip("/")
        if not re.fullmatch(r"(/\w[\w.~-]*)*", path, re.ASCII):
            raise ValueError("Give a plain path, such as /tenfold")
        if path in ("/v1", "/docs", "/metrics"):
            raise ValueError(f"Tenfold has a path {path} of its own; choose another, such as /tenfold")
        return path

    @field_validator("api_keys", "operators", "allowed_hosts", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return [item.strip() for item in value.split(",")] if isinstance(value, str) else value

    @field_validator("api_keys")
    @classmethod
    def _check_keys(cls, keys: list[str]) -> list[str]:
        owners: dict[str, str] = {}
        for place, key in enumerate(keys, 1):
            owner, _, secret = key.partition(":")
            if not (owner and secret):
                raise ValueError(f"Key {place} must have the form owner:secret")
            if owners.setdefault(secret, owner) != owner:
                raise ValueError(f"Key {place} has the secret of another owner; give each owner their own")
        return keys


def check_variables(environment: Mapping[str, str]) -> None:
    """A misspelt variable would otherwise leave its setting at the default, and that may be a server without keys."""
    known = [name.upper() for name in Settings.model_fields]
    for variable, value in environment.items():
        name = variable.upper().removeprefix(_PREFIX)
        is_ours = variable.upper().startswith(_PREFIX) and not _SERVICE_LINK.match(f"{name}={value}")
        if is_ours and name not in {*known, *_CLIENT_VARIABLES}:
            close = get_close_matches(name, known, n=1)
            remedy = (
                f"Did you mean {_PREFIX}{close[0]}?" if close else "Unset it; docs/reference.md lists the settings."
            )
            raise InputError(f"{variable} is no setting. {remedy}")
