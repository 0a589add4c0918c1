"""Pictures and pages for people to check."""
