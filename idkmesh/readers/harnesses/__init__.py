"""Result files of evaluation harnesses, read into outcome rows."""
