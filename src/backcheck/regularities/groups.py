"""Whether some rows differ from the others for a reason that the table shows."""

import numpy as np

from backcheck.parts import Mask
from backcheck.table.schema.encoded import EncodedTable

_MOST_RIVALS = 200  # other columns that are asked whether they explain a group
_EXPLAINED = 0.7  # of the group's rows


def is_set_apart(table: EncodedTable, own: int, group: Mask, by_size: bool) -> bool:
    """Whether a feature other than `own` picks out these rows, by its levels or by its size."""
    for at, feature in enumerate(table.features[:_MOST_RIVALS]):
        if at == own or not (by_size or feature.is_coded):
            continue
        values = np.nan_to_num(table.values[:, at], nan=-np.inf)
        if feature.is_coded:
            codes = values.astype(np.int64) + 1
            theirs, sizes = np.bincount(codes, group)[codes], np.bincount(codes)[codes]
            apart = ((theirs >= sizes / 2) & (sizes > 1))[group].mean()
        else:
            low, high = np.quantile(values[~group], [0.02, 0.98], method="nearest")
            apart = max((values[group] < low).mean(), (values[group] > high).mean())
        if apart >= _EXPLAINED:
            return True
    return False
