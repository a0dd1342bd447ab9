"""What every evaluation says of how it was made."""

from dataclasses import dataclass, field
from typing import Any

from backcheck.report.wording import shortened
from backcheck.workflows.inputs import GuardedPage


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(GuardedPage):
    """`settings` has the keywords that `evaluate` ran with, and `notices` its warnings."""

    settings: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    _choice: str | None = None  # of a guard's task, where that was in doubt
    _given: dict[str, Any] = field(default_factory=dict)  # the guard's keywords, as they came

    @property
    def _settings(self) -> str:
        given = {
            name: value for name, value in self.settings.items() if value not in (None, [], {})
        }
        words = (f"{name.replace('_', ' ')} {_in_words(value)}" for name, value in given.items())
        return f"Settings: {'; '.join(words)}."


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name}={kind}" for name, kind in value.items()]
    if isinstance(value, list):
        return ", ".join(shortened(str(one), 80) for one in value)
    return f"{value:g}" if isinstance(value, float) else shortened(value)
