"""The constants of the classifier and the forecast that were fitted to data.

``python benchmarks/refit_constants.py FILE...`` fits the classifier's again on any embeddings. Read
them as ``constants.NAME`` when they are needed, so that it can vary them.

The classifier's were set on validation rows, never on test rows, of DINOv2 on CIFAR-10 and
CIFAR-100, a small Barlow Twins net on CIFAR-10, MiniLM on BANKING77, subsets of their classes,
Fashion-MNIST's pixels, random ReLU features of MNIST, and scikit-learn's digits.

``python benchmarks/refit_forecast.py FILE...`` fits the weights, worths and most doubts from
``SCARCE_ROWS`` on. They come from 70 tasks on validation rows of 14 sets of features: pixels or
random features of MNIST, Fashion-MNIST and CIFAR-10, four networks on CIFAR-10, DINOv2 on
CIFAR-100, and MiniLM on BANKING77 and on Python docstrings.
"""

# The search's priors. Each is normal, with this mode and deviation; the ridge's is in its log.
TYPICAL_BETA = 1.5
BETA_DOUBT = 0.7
TYPICAL_SQUARED_RIDGE = 0.5
TYPICAL_LOGISTIC_RIDGE = 0.125
RIDGE_DOUBT = 2.0
PULL_HALVES_AT = 20.0  # Labels per class at which the typical pull is half of its largest value.
PULL_DOUBT = 0.3
TYPICAL_LOGISTIC_SHARE = 0.6
TYPICAL_GRAPH_SHARE = 0.8
SHARE_DOUBT = 0.3
# Minus the log prior of leaving the spectrum alone, and of leaving the rows' lengths alone.
PLAIN_SPECTRUM_COST = 1.0
PLAIN_ROWS_COST = 1.0

# The classes' shares of the pool. These were set on draws with unequal labels per class.
SHARE_MODES = 10  # How many more principal modes than classes the means are compared in.
SHARE_TAIL = 30.0  # The degrees of freedom of that comparison's Student-t errors.
SHARE_BETWEEN = 0.6  # The share of the leading modes' variance that lies between classes.
PURE_DRAW_ODDS = 2.0  # The log odds of equal shares, or the labels' own, over each one in between.
PRIOR_LABELS_PER_CLASS = 3.0  # Added to each count where there is no pool to compare with.
# Weights count to the power 1 + this at one label per class, and the excess halves at that many.
WEIGHT_EXCESS = 0.25
WEIGHT_EXCESS_HALVES_AT = 10.0

# The shift of the intercepts to the pool's shares. These were set on balanced pools, long tails and
# rare classes, also of ResNet-18 on MNIST.
# Signal and noise are deviations of the log of a class's share.
SHIFT_SIGNAL = 0.28
SHIFT_NOISE = 0.12
SHIFT_LABEL_NOISE = 0.6  # At one label. Its variance falls as one over the labels.
SHIFT_ODDS = 18.0  # The prior odds that the expected shares are right.
SHIFT_EVIDENCE = 0.5  # The classes' errors are dependent, so their evidence counts for this much.
SHIFT_MOST_EVIDENCE = 3.1  # The most that the model's own count gives, at one label per class.
SHIFT_EVENING = 0.6  # How far the intercepts move to make the pool show the expected shares.
# Factors on the noise's variance and on the shift with two classes. They fade with more.
SHIFT_BINARY_NOISE = 0.25
SHIFT_BINARY_GAIN = 2.5

# Calibration. The spread of logits has a log-normal prior with this median and deviation.
TYPICAL_SPREAD = 1.5
SPREAD_DOUBT = 0.6
ONE_SHOT_SPREAD = 1.1  # Where nothing can be held out.
NARROWING = 0.55  # Under ten classes, both spreads fall as the class count to this power.
# A fit to all rows has wider scores than its folds, by the ratio of their sizes to this power.
WIDENING = 0.25

# Neighbours are found in this many coordinates, after PMP at this exponent.
NEIGHBOUR_RANK = 128
NEIGHBOUR_BETA = 1.0
NEIGHBOURHOODS_PER_CLASS = 4

# Novelty. These were set with 30% of the classes left out of the labels.
NOVELTY_RANK = 8  # The most directions that a class keeps.
NOVELTY_RIDGE = 0.3
NOVELTY_PULL = 0.3

# The graph.
GRAPH_RANK = 256
GRAPH_NEIGHBOURS = 15
GRAPH_STEPS = 10
GRAPH_RESTART = 0.08  # The share of a node's own row in each step of averaging.
GRAPH_WHITENING_FLOOR = 0.1  # Added to each eigenvalue, in units of their mean.
GRAPH_OWN_SHARE = 0.3  # A new row's weight against its neighbours'.
GRAPH_LABEL_SPREAD = 3.0  # The spread of the logits with which the pool is labelled.
GRAPH_CENTRE_ROWS = 3.0  # How many labelled rows a class's centre in the pool counts for.

# Suggestions. The power was chosen from 2 and 4 on validation rows of the classifier's six large
# files. The others were set by judgement, and checked with benchmarks/accuracy/suggestions.py.
SUGGEST_SPREAD = 2.2  # The spread of the logits from which doubt is read.
SUGGEST_DOUBT_POWER = 2.0  # A row counts as its second probability over its first, to this power.
# The share of a round that looks for missed classes, and its rise with the share of lone labels.
SUGGEST_LEAST_EXPLORING = 0.1
SUGGEST_MOST_EXPLORING = 0.5
SUGGEST_EXPLORING_GAIN = 2.0

# The accuracy on the pool, in probits. `pool_accuracy.Evidence` lists the weights' terms.
SCARCE_ROWS = 50.0  # Held-out rows at which the corrections count half.
ACCURACY_WEIGHTS = (-0.01, -0.47, 1.09, -0.39, -0.45, -0.13, -0.46)
# The standard error has a part from each row, one that falls with the classes, and this share of
# the gap between the confidence on the pool and on the labels.
ROW_DOUBT = 0.8
CLASS_DOUBT = 3.0
UNLIKE_DOUBT = 0.4
# Fed-back predictions.
USUAL_WEIGHTS = (0.37, 1.67, -0.04)  # The accuracy that true labels usually give.
NEATNESS_NOISE = 1.0  # What one held-out row may add to the gap from that.
NEATNESS_TOP = 0.85  # Both accuracies are scaled by this before their probits are compared.
MOST_NEATNESS = 0.31  # One fit in 500 on true labels has a larger gap.
NEATNESS_DOUBT = 0.02  # The width of the change from trust to suspicion.
FED_BACK_WEIGHTS = (0.05, 2.0, -0.14)  # The accuracy that fed-back predictions usually give.
FED_BACK_DOUBT = 0.22

# The forecast. A gain is the rise in separation from 4 to 50 labels per class.
GAIN_WEIGHTS = (0.11, -0.48, 0.58, 0.08, 0.18, -0.04)  # On `Learning.terms`.
GAIN = 0.65  # Where the pool is too small for those.
GAINS = (0.2, 1.2)  # The least and the most.
GAIN_DOUBT = 0.25
FAINT_SEPARATION = 0.25  # Below about this, the gain falls away.
TYPICAL_WORTH = 2.0  # A label at hand, in random ones, at a typicality of 1.
SUGGESTED_WORTH = 1.2  # A suggested label to come, in random ones.
MODE_REDUNDANCY = 8.0  # Real modes are dependent: this many give one mode's worth of evidence.
MOST_EXPLAINED = 0.9  # The largest share of the labels' variance that features explain.
LEAST_RISE = 0.1  # Labels that the features do not explain rise by less, and are not scaled up.

# Ranking encoders. The measures and these settings were chosen on the CIFAR-10 and MNIST sets of
# benchmarks/accuracy/encoder_set.py, and on copies of some of those features with noise added.
NOISE_MARGIN = 1.05  # On the edge of white noise's spectrum.
HUB_RANKS = (8, 12, 16, 24)
HUB_ROWS_PER_NEIGHBOUR, HUB_LEAST_NEIGHBOURS = 200, 3
FIT_STEPS = 3  # Of averaging along the graph.
FIT_NEIGHBOUR_WEIGHT = 2.0  # Against a labelled row's own.
FIT_RIDGE = 1.5
# `benchmarks/accuracy/encoder_ranking.py --fit cifar10 mnist` fits these, by number of labels.
# The weights are on `Measures.terms`. The doubts also draw on the Fashion-MNIST set, and are from
# pairs scored by weights that had not seen the family.
RANKING_WEIGHTS = {
    0: (0.234, 6.187, 1.166, 0.0, 0.0),
    20: (0.22, 2.657, 0.494, 1.414, 0.0),
    50: (0.159, 0.197, 0.0, 2.244, 0.0),
    200: (0.123, 0.0, 0.0, 1.2, 0.477),
    1000: (0.048, 0.0, 0.0, 0.374, 0.825),
}
RANKING_DOUBTS = (0.23, 0.133, 0.083, 0.053, 0.027)
RANKING_LABEL_OFFSET = 10  # Other numbers are interpolated in the log of the labels plus this.
RANKING_FEW_ROWS = 100  # The doubt about doubles there. From those sets cut to 120 to 500 rows.
# Those sets have this many classes. With fewer, the doubt grows as the root of the ratio, which
# roughly undoes the overconfidence on two pairs of Fashion-MNIST's classes.
RANKING_CLASSES = 10
