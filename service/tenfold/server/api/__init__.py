"""HTTP: `server` listens and guards the door, and `app` holds the routes."""
