"""Trees as flat arrays, and prediction with them."""
