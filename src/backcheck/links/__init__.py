"""What tables say of each other: the references between them, and the cells that break those."""
