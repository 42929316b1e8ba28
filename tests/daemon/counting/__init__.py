"""Names, sketches, token buckets, ranks and long removals."""
