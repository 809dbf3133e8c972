"""Experiments: from one file to results, statistics and a report. Start reading at runner.py."""
