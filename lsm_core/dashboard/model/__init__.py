"""The Model page: the form that runs a scenario, and the list of scenarios."""
