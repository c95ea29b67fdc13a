"""Wrapper feature selection by any of the optimisers."""

from elmwatch_trainer.selection.rows import Rows
from elmwatch_trainer.selection.search import CAUTIOUS, Search, Selection, select_features
from elmwatch_trainer.selection.selector import SwarmSelector

__all__ = ["CAUTIOUS", "Rows", "Search", "Selection", "SwarmSelector", "select_features"]
