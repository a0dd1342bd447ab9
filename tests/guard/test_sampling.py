import numpy as np

from backcheck.guard.sampling import fold_numbers


def counts_by_fold(codes, folds):
    return np.array([np.bincount(folds[codes == code], minlength=5) for code in np.unique(codes)])


def test_every_fold_has_its_share_of_each_class():
    codes = np.repeat([0, 1, 2], [200, 23, 3])
    counts = counts_by_fold(codes, fold_numbers(codes, None, 5, seed=0))
    assert np.ptp(counts, axis=1).max() == 1


def test_groups_stay_whole_and_a_rare_class_still_reaches_every_fold():
    groups = np.repeat(np.arange(50), 4)
    codes = ((groups < 5) & (np.arange(200) % 4 == 0)).astype(int)
    for seed in range(5):
        folds = fold_numbers(codes, groups, 5, seed)
        assert np.ptp(folds.reshape(50, 4), axis=1).max() == 0
        assert counts_by_fold(codes, folds)[1].tolist() == [1] * 5
