"""What the guards of classifiers and of regressors share as estimators."""

from typing import Any, ClassVar

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags

from backcheck.detect.estimator import TableEstimator
from backcheck.errors import InputError
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.detectors import check_scorer, is_ours
from backcheck.guard.recognition import check_same
from backcheck.guard.state import FittedGuard


class Guard(TableEstimator):
    _role: ClassVar[str]  # the parameter that holds the wrapped model
    _reads_text = True
    detector: Any
    detector_: Any = None  # the caller's own as fitted; a list with one check per class

    @property
    def _familiar(self) -> FittedGuard:
        """The part that knows the fitted rows."""
        raise NotImplementedError

    @property
    def _is_served(self) -> bool:
        raise NotImplementedError

    @property
    def _model(self) -> Any:
        """The caller's own as fitted, or None."""
        return getattr(self, f"{self._role}_")

    @property
    def n_features_in_(self) -> int:
        if self._familiar.width is None:
            raise AttributeError("n_features_in_ needs rows with columns")
        return self._familiar.width

    def _decisions(self, X: Any, served: Any) -> Any:
        """`served` is what a model served elsewhere said of the rows, or None."""
        raise NotImplementedError

    def _judge(self, X: Any, served: Any = None) -> dict[str, np.ndarray]:
        """The columns of `decide` but for the reasons, which cost the most."""
        return self._decisions(X, served).columns()

    def _borrowed(self) -> dict[str, Any]:
        """The caller's own objects, which a model file leaves out."""
        theirs = {self._role: self._model, "detector": self.detector_}
        return {name: model for name, model in theirs.items() if model is not None}

    def _take_back(self, **theirs: Any) -> None:
        if (model := theirs.get(self._role)) is not None:
            check_same(self._familiar, self._role, model)
            setattr(self, f"{self._role}_", model)
            setattr(self, self._role, model if is_frozen(model) else FrozenEstimator(model))
        if (detector := theirs.get("detector")) is not None:
            checks = detector if isinstance(detector, list) else [detector]
            if len(checks) != len(self._familiar.densities):
                raise InputError("Pass as detector what the saved guard had in detector_.")
            self.detector_, self.detector = detector, next(c for c in checks if c is not None)
            check_scorer(self.detector)
            check_same(self._familiar, "detector", detector)

    def __sklearn_tags__(self) -> Tags:
        tags, model = super().__sklearn_tags__(), getattr(self, self._role)
        trains = not isinstance(model, str | None)
        models = [model] * trains + [self.detector] * (not is_ours(self.detector))
        inputs = [get_tags(m).input_tags for m in models if hasattr(m, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(theirs.allow_nan for theirs in inputs)
        tags.input_tags.string = all(theirs.string for theirs in inputs)
        reads_sparse = self.detector is None or not is_ours(self.detector)
        tags.input_tags.sparse = reads_sparse and all(theirs.sparse for theirs in inputs)
        return tags
