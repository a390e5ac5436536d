"""The Start page: studies are opened, made and deleted here."""
