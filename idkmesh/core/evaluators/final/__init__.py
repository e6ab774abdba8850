"""How answer-key@3 finds a reply's answer and compares it. docs/spec/rules.md is a guide to it.

This code is the definition: no result may ever change, or depend on the Python that runs. So every
pattern names its characters, and none uses Python's own idea of a letter, a digit or a space, or a
possessive repeat, which Python 3.11.2 gets wrong. Costly steps see only a text of bounded length.
"""
