"""Parts by name: those built in, those that a decorator adds, and those that packages offer."""

import importlib
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Generic, TypeVar

from stsfinegrain.errors import InputError, ResourceError

Part = TypeVar("Part")
Registered = TypeVar("Registered")


class Registry(Generic[Part]):
    """One kind of part. `built_in` maps names to `module:attribute`, imported when asked for."""

    def __init__(self, kind: str, built_in: dict[str, str]) -> None:
        self.kind = kind
        self.group = f"stsfinegrain.{kind}s"
        self._built_in = built_in
        self._registered: dict[str, object] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        """Return a decorator that registers its target and hands it back untouched."""
        if not isinstance(name, str):
            raise InputError(f'Give the {self.kind} a name, as in @register_{self.kind}("mine").')

        def decorator(part: Registered) -> Registered:
            if name in self._built_in or name in self._registered:
                raise InputError(f"A {self.kind} named '{name}' exists. Choose another name.")
            self._registered[name] = part
            return part

        return decorator

    def names(self) -> list[str]:
        """Return every name, the built-in ones first."""
        offered = sorted(entry.name for entry in entry_points(group=self.group))
        return list(dict.fromkeys([*self._built_in, *self._registered, *offered]))

    def get(self, name: str) -> Part:
        """Return the part of that name, or raise an error that lists the choices."""
        if name in self._built_in:
            module, attribute = self._built_in[name].split(":")
            return getattr(importlib.import_module(module), attribute)
        if name not in self._registered:
            self._load_entry_point(name)
        return self._registered[name]  # type: ignore[return-value]

    def name_of(self, part: type) -> str | None:
        """Return the name of a class that is built in or has been registered."""
        place = f"{part.__module__}:{part.__qualname__}"
        known = self._built_in | self._registered
        return next((name for name, found in known.items() if found in (place, part)), None)

    def _load_entry_point(self, name: str) -> None:
        offers = {entry.value: entry for entry in entry_points(group=self.group, name=name)}
        if not offers:
            raise InputError(
                f"Unknown {self.kind} '{name}'. Choose from: {', '.join(self.names())}."
            )
        if len(offers) > 1:
            raise InputError(
                f"Several packages offer a {self.kind} named '{name}': {', '.join(offers)}. "
                "Uninstall all but one."
            )
        (entry,) = offers.values()
        try:
            self._registered[name] = entry.load()
        except (ImportError, AttributeError) as error:
            raise ResourceError(
                f"The {self.kind} '{name}' ({entry.value}) does not load: {error}. "
                "Reinstall the package that offers it."
            ) from error
