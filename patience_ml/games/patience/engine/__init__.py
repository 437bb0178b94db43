"""The rules again, compiled, for each way of holding a table."""
