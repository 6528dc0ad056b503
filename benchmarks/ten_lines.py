"""The script that a user would write instead. Saves its draws, for counting afterwards."""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pymc as pm

if __name__ == "__main__":
    x, t = np.load("data.npy")
    grid = np.linspace(0, 1, 101)
    Phi, phi = (np.exp(-((v[:, None] - np.linspace(0, 1, 9)) ** 2) / 0.02) for v in (x, grid))
    with pm.Model():
        w = pm.Normal("w", 0, 10**0.5, shape=9)
        pm.Normal("t", Phi @ w, 1 / 3, observed=t)
        draws = pm.sample(int(sys.argv[1]), chains=4).posterior["w"].values
    m_N = np.linalg.solve(0.1 * np.eye(9) + 9 * Phi.T @ Phi, 9 * Phi.T @ t)
    plt.plot(grid, phi @ m_N, grid, phi @ draws.mean(axis=(0, 1)), "--", x, t, "o")
    plt.savefig("overlay.png")
    np.save("draws.npy", draws)
