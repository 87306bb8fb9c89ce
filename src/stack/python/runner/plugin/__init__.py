"""Tells provegreen what pytest 7 and later, unittest and Django do. It needs Python 3.8."""
