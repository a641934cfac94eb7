"""Many tables and many windows in one command."""
