"""What turns a candidate into a score. `registry` lists them."""
