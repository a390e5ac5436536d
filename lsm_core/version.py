"""The version, which every result and report states."""

__version__ = "0.1.0"
