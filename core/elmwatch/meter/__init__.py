"""Packets to flows: one bounded flow table, read as early views or as CICFlowMeter rows."""
