"""Conditions that are not the usual ones: odd files and names, wrong peers, full disks, few grants."""
