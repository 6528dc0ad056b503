"""Run a lesson's script, hidden cells and all, and save it as a notebook with its output."""

import argparse
import re
import tempfile
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config

CELL_SECONDS = 600


def execute(script: Path, seed: int = 0) -> NotebookNode:
    """The executed notebook. Raises CellExecutionError if a cell fails, as a false claim does."""
    source = script.read_text(encoding="utf-8")
    source, count = re.subn(r"^SEED = 0\b", f"SEED = {seed}", source, flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"{script} must set SEED = 0 once, so that other seeds can be tried")
    notebook = jupytext.reads(source, fmt="py:percent")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata = {"kernelspec": kernel}
    with tempfile.TemporaryDirectory() as private:  # the kernel listens here, and on no port
        config = Config({"KernelManager": {"transport": "ipc", "ip": f"{private}/kernel"}})
        client = NotebookClient(notebook, config=config, timeout=CELL_SECONDS, record_timing=False)
        return client.execute()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    executed = execute(options.script, options.seed)
    options.notebook.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(executed, options.notebook)
