"""What turns a candidate into a score."""
