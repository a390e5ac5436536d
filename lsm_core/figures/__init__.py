"""Plotly figures, folium maps and their tiles, as plain functions."""
