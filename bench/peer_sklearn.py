"""peer_sklearn.py TABLE.npy HELD_OUT.npy K COVARIANCE: fit with scikit-learn's defaults, and print JSON."""

import json
import sys

import numpy as np
from sklearn.mixture import GaussianMixture

table, held_out, k, covariance = sys.argv[1:]
model = GaussianMixture(int(k), covariance_type=covariance, random_state=0).fit(np.load(table))
print(json.dumps({"density": model.score(np.load(held_out))}))
