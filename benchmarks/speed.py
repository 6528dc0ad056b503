"""Print the table of docs/measurements.md: python -m benchmarks.speed [PART ...]"""

import platform
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version

PARTS = {
    "default_run": "commands",
    "samplers": "sampling",
    "calibration": "sampling",
    "peers": "closed_form",
    "scale": "closed_form",
    "gaussian_process": "default_model",
    "large_runs": "commands",
    "readers": "commands",
    "models": "models",
    "live_page": "explore",
    "a_class": "marking",
}

if __name__ == "__main__":
    if len(sys.argv) == 2:
        getattr(import_module(f"benchmarks.{PARTS[sys.argv[1]]}"), sys.argv[1])()
    else:
        libraries = ", ".join(f"{name} {version(name)}" for name in ("pymc", "nutpie", "numpy"))
        print(f"Python {platform.python_version()}, {libraries}\n")
        print("| Work | Ours | Peer | Times as fast |\n|---|---|---|---|", flush=True)
        for part in sys.argv[1:] or PARTS:  # each in a fresh process, free of the others' threads
            subprocess.run([sys.executable, "-m", "benchmarks.speed", part], check=True)
