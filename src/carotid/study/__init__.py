"""The results store, and runs over many scans."""
