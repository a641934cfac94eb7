"""The examples and links of the README and of docs/."""
