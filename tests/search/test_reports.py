import shutil
from dataclasses import replace

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from elmwatch.model.bundle import load_bundle, shipped_names
from elmwatch_trainer.comparison import compare_selectors
from elmwatch_trainer.labelled import read_labelled
from elmwatch_trainer.options import Options
from elmwatch_trainer.reports import comparison_report, training_report
from elmwatch_trainer.selection import Search
from elmwatch_trainer.tables import train_on_tables
from tests.needs import need_programs

MARKUP = "<em>a & b</em>"


@pytest.fixture(scope="module")
def show():
    need_programs("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 400, "height": 800})

        def show(html):
            page.set_content(html)
            assert page.locator("em, script, [src], [href]").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 400
            return page

        yield show


@pytest.mark.parametrize(
    "options",
    [
        Options(max_neurons=30),
        Options(max_neurons=30, select="none", tune="none"),
        Options("paper", max_neurons=30, per_attack=True),
    ],
)
def test_a_training_report_shows_the_bundle_and_keeps_text_as_text(show, flows, tmp_path, options):
    label = pl.col("label").replace("scan", MARKUP)
    flows.with_columns(label).with_row_index("counter").write_csv(tmp_path / "flows.csv")
    bundle = replace(train_on_tables([tmp_path / "flows.csv"], "label", options), name=MARKUP)
    facts, page = bundle.training, show(training_report(bundle))

    assert page.inner_text("h1") == MARKUP and MARKUP in bundle.attack_types
    assert page.locator(".chain .verdict").all_inner_texts() == [*bundle.attack_types, "benign"]
    cells = [int(text or 0) for text in page.locator(".confusion tr + tr td").all_inner_texts()]
    assert cells == [count for row in facts["test"]["confusion"] for count in row]
    assert page.locator("polyline").count() == len(facts["selection"]) + len(facts["tuning"])
    chosen = [name for each in facts["selection"] or [facts] for name in each["features"]]
    assert page.locator(".chips li:not(.unchosen)").all_inner_texts() == chosen
    assert "counter" in page.inner_text(".words")


def test_a_comparison_draws_lower_fitness_lower(show, table):
    search = Search(agents=4, iterations=10, rows=100)
    comparison = compare_selectors(read_labelled([table]), ["bloeo", "random"], search, runs=2)
    page = show(comparison_report(comparison, MARKUP))
    assert page.inner_text("h1") == MARKUP

    ticks = [float(text) for text in page.locator(".y span").all_inner_texts()]
    points = page.locator("polyline").first.get_attribute("points").split()
    heights = [float(point.split(",")[1]) / 100 for point in points]
    span = ticks[0] - ticks[-1]
    read_off = [ticks[0] - height * span for height in heights]
    assert read_off == pytest.approx(comparison.standings[0].curve, abs=span / 500)


@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_bundle_has_a_report(show, name):
    bundle = load_bundle(name)
    assert show(training_report(bundle)).locator(".node").count() == len(bundle.nodes)
