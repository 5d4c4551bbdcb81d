"""The service: HTTP routes, the job queue, the store and their settings."""
