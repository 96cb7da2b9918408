"""Matrices that are known by what they do, so that their structure saves time and memory."""
