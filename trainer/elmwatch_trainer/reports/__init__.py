"""HTML reports, each one file with no script and nothing to fetch. All values are escaped."""

from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from elmwatch.model.bundle import Bundle
from elmwatch_trainer.reports.chart import chart

if TYPE_CHECKING:
    from elmwatch_trainer.comparison import Comparison

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["chart"] = chart
_templates.filters["percent"] = "{:.2%}".format
_templates.filters["whole"] = "{:,.0f}".format
_templates.filters["short"] = lambda value: f"{value:.3g}" if isinstance(value, float) else value


def training_report(bundle: Bundle) -> str:
    names = bundle.encoding.feature_names
    read = {names[feature] for node in bundle.nodes for feature in node.layer.features}
    page = _templates.get_template("training.html")
    return page.render(bundle=bundle, facts=bundle.training, features_read=read)


def comparison_report(comparison: "Comparison", title: str) -> str:
    return _templates.get_template("comparison.html").render(comparison=comparison, title=title)
