"""What all operators share."""

import sys
from typing import Any, ClassVar, Self

from gajax.settings import Settings
from gajax.spaces import Space


class Operator(Settings):
    """A step of a generation. Each role, such as `Mutation`, is a direct subclass."""

    suits: ClassVar[tuple[type[Space], ...]] = (Space,)
    """The kinds of space on which the operator keeps genomes valid."""

    @classmethod
    def accept(cls, value: Any, name: str) -> Self:
        """Take an operator of this role, or make one of a plain function."""
        if isinstance(value, cls):
            return value
        role = cls.__name__.lower()
        if isinstance(value, type) and issubclass(value, cls):
            raise TypeError(f"{name} needs an instance: write {value.__name__}() with brackets")
        if callable(value) and not isinstance(value, Settings | type):
            return cls.from_function(value, name)
        raise TypeError(f"{name} must be a {role} operator; got {value!r}")

    @classmethod
    def from_function(cls, function: Any, name: str) -> Any:
        """Wrap a user's plain function."""
        raise TypeError(f"{name} must be a {cls.__name__.lower()} operator, not a plain function")

    def for_space(self, space: Space) -> Any:
        """This operator, ready for `space`. Refuses a space that it does not suit."""
        if isinstance(space, self.suits):
            return self
        role = next(kind for kind in type(self).__mro__ if Operator in kind.__bases__)
        package = sys.modules[role.__module__.rpartition(".")[0]]
        suitable = [
            name
            for name, kind in vars(package).items()
            if isinstance(kind, type) and kind is not role and issubclass(kind, role)
            if isinstance(space, kind.suits)  # type: ignore[attr-defined]
        ]
        raise ValueError(
            f"{type(self).__name__} does not suit {space}. "
            f"{role.__name__} operators that do: {', '.join(sorted(suitable))}."
        )
