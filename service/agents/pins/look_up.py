"""Gives a pin of the SDK or the action the release that it brings along."""

from dataclasses import dataclass, field, replace

from scrapers.errors import MeasureError
from scrapers.release_number import Release
from service.agents.pins.pin import Pin, Product


@dataclass
class LookUp:
    """Looks each version up once. That takes the network, so it has to be allowed."""

    is_allowed: bool
    _found: dict[tuple[Product, str], Release | MeasureError] = field(default_factory=dict)

    @property
    def remedy(self) -> str:
        return "Try again where that can be fetched" if self.is_allowed else "Add --measure"

    def settled(self, pin: Pin) -> Pin:
        """Return the pin with its release. Raises MeasureError if that can't be found out."""
        if pin.release or pin.version is None:
            return pin
        if not self.is_allowed:
            raise MeasureError("its release has to be looked up")
        key = pin.product, pin.version
        if key not in self._found:
            try:
                self._found[key] = _release_of(pin)
            except MeasureError as error:
                self._found[key] = error
        found = self._found[key]
        if isinstance(found, MeasureError):
            raise found
        return replace(pin, looked_up=found)


def _release_of(pin: Pin) -> Release:
    from scrapers.release import bundled

    assert pin.version is not None
    if pin.product is Product.CLAUDE_CODE:
        raise MeasureError("it is no release's number")
    if pin.product is Product.PYPI_SDK:
        return bundled.release_of_wheel(pin.product, pin.version)
    if pin.product is Product.NPM_SDK:
        return bundled.release_of_npm_package(pin.product, pin.version)
    return bundled.release_of_action(pin.product, pin.written)
