"""Acts as `python -m pytest`, except that no file of the project can stand in for pytest."""

import gc
import os
import sys

if __name__ == "__main__":
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    import pytest

    # Searching pytest's own objects for garbage takes a fifth of a short run. PyPy lacks this.
    if hasattr(gc, "freeze"):
        gc.freeze()
    sys.path.insert(0, os.getcwd())
    sys.exit(pytest.main())
