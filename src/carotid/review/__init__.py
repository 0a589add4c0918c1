"""The web page on which a reader checks and corrects a study, and its server."""
