"""Change logs in the format that dpone writes, and its command for one tick."""
