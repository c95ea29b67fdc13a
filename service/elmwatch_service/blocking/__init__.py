"""Cutting attackers off with nftables. It is off unless the settings turn it on.

`blocker` decides whom to block, `protected` says who must never be, and `firewall` does it.
"""

from elmwatch_service.blocking.blocker import Blocker
from elmwatch_service.blocking.firewall import Block

__all__ = ["Block", "Blocker"]
