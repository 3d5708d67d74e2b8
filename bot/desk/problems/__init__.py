"""Bugs and requests, from a customer's report to the news that it is done."""
