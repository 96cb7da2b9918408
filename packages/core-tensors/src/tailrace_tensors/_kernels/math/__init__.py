"""Elementwise arithmetic, reductions, scans and segments."""
