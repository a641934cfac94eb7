"""A real MariaDB ColumnStore server on loopback, built from Debian's source package."""
