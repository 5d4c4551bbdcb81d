"""HTTP: `server` listens and guards the door, and `app` holds the routes."""

from tenfold.schemas import build_validators

build_validators()  # Before the routes are declared, so that no request waits for one.
