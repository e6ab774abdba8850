"""The command line: a thin layer over the Python API."""

from idkmesh_ledger.cli.app import main

__all__ = ["main"]
