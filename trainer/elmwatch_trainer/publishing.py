"""Saving a bundle with its model card and its report beside it."""

from dataclasses import replace
from pathlib import Path

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle
from elmwatch.saving import check_output, replacing
from elmwatch_trainer.cards import model_card
from elmwatch_trainer.reports import training_report


def companions(output: Path) -> tuple[Path, Path]:
    """Where a bundle's card and report go."""
    return output.with_suffix(".md"), output.with_suffix(".html")


def check_outputs(output: Path, *inputs: Path) -> None:
    """Refuses, before training, to write over an input or over a page that is not one of ours."""
    check_output(output, *inputs)
    for path in companions(output):
        check_output(path, *inputs)
        if path == output or (path.exists() and b"elmwatch" not in path.read_bytes()):
            raise InputError(
                f"The bundle's card or report would replace {path}. "
                "Give the bundle another name, ending in .elm."
            )


def publish(bundle: Bundle, output: Path, report: bool = True) -> None:
    """The bundle is written last, so that any failure leaves the old one in place."""
    bundle = replace(bundle, name=output.stem)
    pages = [model_card(bundle), *([training_report(bundle)] if report else [])]
    for path, page in zip(companions(output), pages, strict=False):
        with replacing(path) as temporary:
            temporary.write_text(page, encoding="utf-8")
    bundle.save(output)
