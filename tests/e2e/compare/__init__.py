"""`waybill compare`."""
