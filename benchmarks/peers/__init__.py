"""What backcheck is measured against."""
