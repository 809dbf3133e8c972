"""The greedy builder and its compiled scans. Start reading at builder.py."""
