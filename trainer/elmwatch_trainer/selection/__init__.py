"""Wrapper feature selection by any of the optimisers."""

from elmwatch_trainer.selection.for_nodes import choose_features
from elmwatch_trainer.selection.rows import Rows
from elmwatch_trainer.selection.search import Search, Selection, select_features
from elmwatch_trainer.selection.selector import SwarmSelector

__all__ = ["Rows", "Search", "Selection", "SwarmSelector", "choose_features", "select_features"]
