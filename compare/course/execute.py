"""Run a lesson's script as a notebook."""

import re
import sys
import tempfile
import warnings
from pathlib import Path

import jupytext
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode

from compare.course.cells import tags

CELL_SECONDS = 1200


def execute(script: Path, seed: int = 0, check: bool = True) -> NotebookNode:
    """The executed notebook. Raises CellExecutionError if a cell fails.

    With `check`, the hidden cells run too, so that a false claim in the text is such a failure.
    """
    source = script.read_text(encoding="utf-8")
    source, count = re.subn(r"^SEED = 0\b", f"SEED = {seed}", source, flags=re.MULTILINE)
    if count != 1:
        raise ValueError(f"{script} must set SEED = 0 once, so that other seeds can be tried")
    notebook = jupytext.reads(source, fmt="py:percent")
    notebook.cells = [cell for cell in notebook.cells if check or "check" not in tags(cell)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook.metadata = {"kernelspec": kernel}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as private:
        # With no folder of kernels to look in, "python3" is this very Python.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if sys.platform == "win32":
            manager.transport_encryption = "auto"
            warnings.filterwarnings("ignore", "Proactor event loop")  # zmq copes, and says so
        else:  # the kernel listens on no port
            manager.transport, manager.ip = "ipc", f"{private}/kernel"
        client = NotebookClient(notebook, manager, timeout=CELL_SECONDS, record_timing=False)
        return client.execute(cleanup_kc=True)
