"""What the scenarios share: settings, load, measuring and reporting."""
