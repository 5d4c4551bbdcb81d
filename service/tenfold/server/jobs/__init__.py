"""Runs studies as durable jobs. Nothing is imported here, so that the fork server can start before anything heavy."""
