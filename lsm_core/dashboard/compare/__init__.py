"""The Compare page: several results on the same held-out landslides."""
