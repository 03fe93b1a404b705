"""Print diagnostics.json: awkward chains and what ArviZ says about them."""

import json

import arviz as az  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

rng = np.random.default_rng(1)


def autoregressive(chains: int, draws: int, rho: float) -> NDArray[np.float64]:
    """Return chains whose neighbouring draws have correlation rho."""
    x = rng.normal(size=(chains, draws))
    for t in range(1, draws):
        x[:, t] = rho * x[:, t - 1] + np.sqrt(1 - rho**2) * x[:, t]
    return x


traces = {
    "independent": autoregressive(4, 100, 0),
    "odd length": autoregressive(3, 151, 0.7),
    "antithetic": autoregressive(2, 200, -0.6),
    "slow": autoregressive(2, 700, 0.998),
    "shifted": autoregressive(4, 60, 0.3) + np.arange(4)[:, None],
    "unequal spread": autoregressive(2, 100, 0.3) * np.array([[1], [4]]),
    "ties": np.round(2 * autoregressive(4, 80, 0.5)),
    "heavy tails": np.exp(4 * autoregressive(2, 150, 0.5)),
    "short": autoregressive(4, 8, 0),
}
cases = []
for name, raw in traces.items():
    trace = raw.round(5)
    cases.append(
        {
            "Name": name,
            "Trace": trace.tolist(),
            "RHat": float(az.rhat(trace)),
            "Bulk": float(az.ess(trace, method="bulk")),
            "Tail": float(az.ess(trace, method="tail", prob=(0.05, 0.95))),
            "MCSE": float(np.squeeze(az.mcse(trace, method="mean"))),
            "Quantiles": np.quantile(trace, [0.025, 0.975]).tolist(),
        }
    )
print(json.dumps({"ArviZ": az.__version__, "Cases": cases}, separators=(",", ":")))
