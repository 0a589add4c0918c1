"""Networks, their training and their export: the only importer of PyTorch."""
