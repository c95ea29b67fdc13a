"""Flagged flows to incidents: grouped, explained in words and written as EVE."""
