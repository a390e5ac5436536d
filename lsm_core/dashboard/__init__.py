"""The only package that imports streamlit: shared widgets, background jobs and tile routes."""
