"""The report and the downloads."""
