"""The Inside page: what a model learned."""
