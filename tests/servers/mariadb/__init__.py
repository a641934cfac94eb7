"""Real MariaDB servers on loopback."""
