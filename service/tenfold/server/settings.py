"""Everything an operator can set. Each field is also the variable TENFOLD_ and its name in capitals."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tenfold.limits import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="TENFOLD_", env_ignore_empty=True, hide_input_in_errors=True)

    host: str = Field(default="127.0.0.1", description="The address to listen on. Any but loopback needs a key.")
    port: int = Field(default=8000, ge=0, le=65_535, description="The port to listen on.")
    no_worker: bool = Field(default=False, description="Serve the API alone, and leave the jobs to `tenfold worker`.")
    api_keys: Annotated[list[str], NoDecode] = Field(
        default=[],
        repr=False,
        description="Keys as owner:secret,owner:secret. Data belongs to the owner, who may have several secrets.",
    )
    allow_anonymous: bool = Field(
        default=False, description="With no keys set, let in everyone who can reach an address other than loopback."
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

    @field_validator("api_keys", "allowed_hosts", mode="before")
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
