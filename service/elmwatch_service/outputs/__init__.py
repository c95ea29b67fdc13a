"""Alerts for other systems: one for each incident, in EVE's format.

Each output follows the store in its own thread. One that is dead or slow holds up neither
detection nor the others, and catches up when it returns.
"""

from elmwatch_service.outputs.alerts import Outputs

__all__ = ["Outputs"]
