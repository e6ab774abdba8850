"""The Python side of the reviewer's page."""

from page import stand_ins

stand_ins.install()  # before anything imports the package
