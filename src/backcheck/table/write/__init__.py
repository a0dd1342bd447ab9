"""Writing tables and other files, whole or not at all."""
