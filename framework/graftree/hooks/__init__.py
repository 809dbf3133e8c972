"""The hook specifications, the views that hooks receive, discovery and dispatch."""
