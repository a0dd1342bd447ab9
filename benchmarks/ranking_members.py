"""What each of the detector's members adds, and whether held-out tables would drop it."""

import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import average_precision_score, roc_auc_score

import backcheck as bc
from backcheck.detect.committee import CELL
from benchmarks.common.markdown import print_table
from benchmarks.common.protocols import PROTOCOLS, Task, tasks
from benchmarks.ranking_held_out import FAMILIES, MAX_ROWS, SEEDS, held_out

MEMBERS = ("near_neighbours", "wide_neighbours", "mixtures", "coupling", CELL)


def _figures(task: Task) -> np.ndarray:
    """AUROC and average precision with every member, and then without each."""
    fitted = bc.Detector(novelty=task.trusted, random_state=task.seed).fit(task.train).fitted_
    encoded, whole = fitted.schema.encode(task.test), fitted.scorer
    scores = whole.member_scores(encoded, fitted.checks.suspects(encoded))

    def without(name: str | None) -> np.ndarray:
        if name == CELL:
            return whole.combine(scores | {CELL: np.full(len(encoded), -np.inf)})
        kept = {own: vote for own, vote in whole.votes.items() if own != name}
        gain = sum(v.weight for v in whole.votes.values()) / sum(v.weight for v in kept.values())
        votes = {own: replace(vote, weight=gain * vote.weight) for own, vote in kept.items()}
        return replace(whole, votes=votes).combine({own: scores[own] for own in (*kept, CELL)})

    metrics = (roc_auc_score, average_precision_score)
    rankings = map(without, (None, *MEMBERS))
    return 100 * np.array([[metric(task.outlier, own) for metric in metrics] for own in rankings])


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    runs: dict[str, dict[str, list[np.ndarray]]] = {own: defaultdict(list) for own in PROTOCOLS}
    for task in tasks(data, SEEDS, max_rows=MAX_ROWS):
        runs[task.protocol][f"{task.group}/{task.name}"].append(_figures(task))
    family_of = {name: family[0] for family in FAMILIES for name in family}
    columns = []
    for by_table in runs.values():
        figures = np.array([np.mean(own, axis=0) for own in by_table.values()])
        names = [name.partition("/")[2] for name in by_table]
        chosen = held_out(figures, np.array([family_of.get(name, name) for name in names]))
        gains = np.concatenate([figures[:, 1:], chosen[:, None]], axis=1) - figures[:, :1]
        errors = gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
        pairs = zip(gains.mean(axis=0), errors, strict=True)
        columns.append([" / ".join(map("{:+.1f} ({:.1f})".format, *pair)) for pair in pairs])
    labels = [*(f"Without {name}" for name in MEMBERS), "The best choice on the other families"]
    header = ["Change in AUROC / average precision (standard error)", *PROTOCOLS]
    print_table(header, list(zip(labels, *columns, strict=True)))
