"""The contestants. Each is a context manager that runs one server in a scratch folder."""
