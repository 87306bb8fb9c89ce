"""The pytest plugin through which provegreen reads results. It needs Python 3.8 and pytest 7."""
