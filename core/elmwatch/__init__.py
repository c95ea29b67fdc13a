"""The elmwatch library."""
