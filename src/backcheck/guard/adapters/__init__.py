"""The caller's own rows, labels, classifiers and detectors, in the form that a guard needs."""
