"""The Data page: files, their roles, and what is corrected in them."""
