"""Builds and runs the brokers for the client tests and the benchmark. Standard library only."""
