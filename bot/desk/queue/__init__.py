"""Carries out stored jobs and posts. Only this package knows DBOS."""
