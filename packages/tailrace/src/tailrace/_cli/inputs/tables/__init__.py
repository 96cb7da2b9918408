"""A reader for each format of `--rows`, and what they share."""
