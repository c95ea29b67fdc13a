"""Capture files and interfaces to batches of decoded packet headers."""
