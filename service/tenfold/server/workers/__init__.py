"""Processes that can be stopped at any moment, under limits on memory. Jobs and requests each have a pool of them."""
