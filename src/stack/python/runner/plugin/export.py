"""Joins the coverage data of every process into one lcov file."""

import sys

import coverage

if __name__ == "__main__":
    settings, report = sys.argv[1:]
    measured = coverage.Coverage(config_file=settings)
    measured.combine()
    measured.lcov_report(outfile=report, ignore_errors=True)
