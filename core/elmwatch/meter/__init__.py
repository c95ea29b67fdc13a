"""Packets to flows: one bounded flow table, read as early views or as CICFlowMeter rows."""

MAX_FLOWS = 1 << 20  # that may begin within 120 s, before an export writes the oldest early
