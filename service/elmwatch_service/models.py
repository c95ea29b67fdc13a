"""The bundles that the service judges with. Requests choose one by name, never by path."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from elmwatch.errors import InputError
from elmwatch.model.bundle import Bundle, load_bundle, shipped_names
from elmwatch.pipeline import LIVE

if TYPE_CHECKING:
    from elmwatch.prediction import Predictor


class Models:
    def __init__(self, chosen: str | None) -> None:
        self._source = chosen or LIVE
        self._bundles = {name: load_bundle(name) for name in shipped_names()}
        self.active = load_bundle(self._source)
        self._bundles[self.active.name] = self.active

    def all(self) -> list[Bundle]:
        return list(self._bundles.values())

    def named(self, name: str) -> Bundle:
        if name not in self._bundles:
            raise InputError(f"There is no such model. Choose one of: {', '.join(self._bundles)}.")
        return self._bundles[name]

    @cached_property
    def predictor(self) -> "Predictor":
        from elmwatch.prediction import Predictor  # brings polars, which a sensor can do without

        default = None if self.active.dialect == LIVE else self.active.name
        return Predictor(default, load=self.named)

    def reload(self, accept: Callable[[Bundle], None]) -> None:
        """Reads the active bundle's file again. If that or `accept` raises, nothing changes."""
        bundle = load_bundle(self._source)
        if bundle.dialect != self.active.dialect:
            raise InputError(
                f"{self._source} now judges {bundle.dialect} rows, not {self.active.dialect} rows. "
                "Restart the service to change to another kind of model."
            )
        accept(bundle)
        self.active = self._bundles[bundle.name] = bundle
        if "predictor" in vars(self):
            self.predictor.forget()
