"""`--recipe paper`: the method of the hierarchical ELM paper, at its own budgets."""

from elmwatch_trainer.paper.recipe import fit_nodes

__all__ = ["fit_nodes"]
